"""Where in an image the evidence for a model's answer lies.

These are integrated gradients (Sundararajan et al. 2017), from a blurred copy of the image to the
image itself. They need no feature maps, so they serve any model, and are as fine as its input.
"""

import numpy as np
import torch
from torch import Tensor

from neonate.development.retina import blur, resize
from neonate.devices import full_precision
from neonate.models.network import as_batch
from neonate.runs.classifier import Classifier

_STEPS = 4
_COARSE_SIDE = 4  # The blurred copy keeps this many pixels across.
_SMOOTHING = 1 / 64  # As a share of the side.


@torch.inference_mode(False)
def heat_maps(classifier: Classifier, pixels: np.ndarray) -> Tensor:
    """(images, height, width), each from 0 to 1."""
    with full_precision(classifier.device):
        batches = torch.from_numpy(pixels).split(classifier.batch_size)
        heat = torch.cat(
            [_evidence(classifier, as_batch(each.to(classifier.device))) for each in batches]
        )
    heat = blur(heat, _SMOOTHING * classifier.spec.size.area**0.5)[:, 0].clamp(min=0).cpu()
    return heat / heat.amax((1, 2), keepdim=True).clamp(min=1e-20)


def _evidence(classifier: Classifier, images: Tensor) -> Tensor:
    with torch.no_grad():
        weights = classifier.task.support(classifier.model(images))
    start = resize(resize(images, _COARSE_SIDE, _COARSE_SIDE), *images.shape[-2:])
    total = torch.zeros_like(images)
    for step in range(_STEPS):
        between = start.lerp(images, (step + 0.5) / _STEPS).requires_grad_()
        with torch.enable_grad():
            support = (classifier.model(between) * weights).sum()
        total += torch.autograd.grad(support, between, materialize_grads=True)[0]
    return (total * (images - start)).sum(1, keepdim=True)
