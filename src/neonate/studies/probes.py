"""What a trained network has gained: robustness, and pictures of what it looks at."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.console import progress
from neonate.data.images import Images, spread
from neonate.development.retina import blur, contrast, saturate
from neonate.devices import full_precision
from neonate.errors import InputError
from neonate.files import write_bytes
from neonate.models.network import as_batch, centre_crop
from neonate.report.pictures import filter_strip, png, sheet
from neonate.runs.classifier import Classifier
from neonate.runs.run import FILTERS, Run
from neonate.spec import PICTURE_CHANNELS, ImageSpec
from neonate.studies.shape_bias import drawn_shape_bias, given_shape_bias
from neonate.synthetic.drawing import as_pixels
from neonate.tasks.base import Task
from neonate.tasks.classes import wilson_interval

MOST_IMAGES = 1000
PGD_STEPS = 10
Change = Callable[[Tensor], Tensor]


def check_can_probe(task: Task, spec: ImageSpec) -> None:
    if task.metric.key != "accuracy" or spec.channels != PICTURE_CHANNELS:
        raise InputError("Probes are for a run that names the classes of grey or colour pictures.")


def probe_results(
    classifier: Classifier, images: Images, cue_conflict: Path | None
) -> dict[str, Any]:
    check_can_probe(classifier.task, classifier.spec)
    bias = (
        given_shape_bias(classifier, cue_conflict) if cue_conflict else drawn_shape_bias(classifier)
    )
    accuracy, count = robustness(classifier, images), min(len(images), MOST_IMAGES)
    return {
        "accuracy": accuracy,
        "intervals": {
            name: wilson_interval(round(x * count), count) for name, x in accuracy.items()
        },
        "mean_corruption_error": mean_corruption_error(accuracy),
        "shape_bias": bias.share,
        "shape_bias_interval": wilson_interval(*bias),
        "shape_bias_source": str(cue_conflict or "drawn objects"),
        "eval_images": count,
    }


def robustness(classifier: Classifier, images: Images, attacked: bool = True) -> dict[str, float]:
    """Accuracy under each probe, all on the same evenly spaced images. Attacks are slow."""
    check_can_probe(classifier.task, classifier.spec)
    images = images.select(spread(len(images), MOST_IMAGES))
    truth = classifier.task.targets(images.labels).to(classifier.device)
    changes, model = _corruptions(classifier.spec.width), classifier.model
    right: dict[str, int] = {}
    with progress("Probing", len(images)) as advance, full_precision(classifier.device):
        for start in range(0, len(images), classifier.batch_size):
            part = slice(start, start + classifier.batch_size)
            batch, labels = (
                as_batch(torch.from_numpy(images.read(part))).to(truth.device),
                truth[part],
            )
            for levels in (1, 2, 4) if attacked else ():
                attacks = partial(attack, model, labels=labels, epsilon=levels / 255)
                changes[f"fgsm {levels}/255"] = partial(attacks, steps=1)
                changes[f"pgd {levels}/255"] = partial(attacks, steps=PGD_STEPS)
            for name, change in changes.items():
                changed = change(batch)
                with torch.no_grad():
                    right[name] = right.get(name, 0) + int(
                        (model(changed).argmax(1) == labels).sum()
                    )
            advance(len(labels))
    return {name: count / len(images) for name, count in right.items()}


def mean_corruption_error(accuracies: dict[str, float]) -> float:
    """Not divided by a reference model's error, as ImageNet-C's is."""
    return 1 - fmean(accuracies[name] for name in _corruptions(1) if name != "clean")


def _corruptions(side: int) -> dict[str, Change]:
    """Blur's sigma is given in pixels of a 32 px image."""
    generator = torch.Generator().manual_seed(0)

    def noisy(images: Tensor, sigma: float) -> Tensor:
        noise = torch.randn(images.shape, generator=generator).to(images.device)
        return images.add(noise, alpha=sigma).clamp(0, 1)

    return {
        "clean": lambda images: images,
        **{f"blur {x}": partial(blur, sigma=x * side / 32) for x in (0.5, 1, 2)},
        **{f"noise {x}": partial(noisy, sigma=x) for x in (0.02, 0.05, 0.1)},
        **{f"contrast {x}": partial(contrast, ratio=x) for x in (0.5, 0.25, 0.1)},
        **{f"grey {x}": partial(saturate, ratio=1 - x) for x in (0.5, 0.75, 1)},
        **{f"jpeg {x}": partial(_through_jpeg, quality=x) for x in (50, 20, 10)},
    }


def _through_jpeg(images: Tensor, quality: int) -> Tensor:
    def round_trip(pixels: np.ndarray) -> np.ndarray:
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
        return np.asarray(Image.open(buffer))

    compressed = np.stack([round_trip(each) for each in as_pixels(images).cpu().numpy()])
    return as_batch(torch.from_numpy(compressed)).to(images.device)


def attack(model: nn.Module, images: Tensor, labels: Tensor, epsilon: float, steps: int) -> Tensor:
    """Move each value by at most `epsilon` to raise the loss: FGSM in one step, PGD in more."""
    low, high = (images - epsilon).clamp(min=0), (images + epsilon).clamp(max=1)
    stride = epsilon * min(1, 2.5 / steps)
    images = images.clone()
    standing = torch.arange(len(images), device=images.device)
    for _ in range(steps):
        trial = images[standing].requires_grad_()
        scores = model(trial)
        (gradient,) = torch.autograd.grad(F.cross_entropy(scores, labels[standing]), trial)
        survives = scores.argmax(1) == labels[standing]  # The others are left as they fell.
        standing, moved = standing[survives], (trial.detach() + stride * gradient.sign())[survives]
        images[standing] = moved.clamp(low[standing], high[standing])
        if not len(standing):
            break
    return images


def receptive_field(classifier: Classifier, images: Images) -> Tensor | None:
    """How much each pixel moves the middle of the last feature map, from 0 to 1 (Luo et al.)."""
    pixels = torch.from_numpy(images.read(spread(len(images), classifier.batch_size)))
    batch = centre_crop(as_batch(pixels).to(classifier.device), classifier.model.size)
    try:
        maps = classifier.model.network.backbone.maps(batch.requires_grad_())
    except InputError:
        return None
    (gradient,) = torch.autograd.grad(
        maps[..., maps.shape[2] // 2, maps.shape[3] // 2].sum(), batch
    )
    influence = gradient.abs().mean((0, 1))
    return influence / influence.max().clamp(min=1e-20)


def save_pictures(run: Run, classifier: Classifier, images: Images, folder: Path) -> list[Path]:
    """The first layer's filters at the end of each stage, and the effective receptive field."""
    sheets = {}
    if filters := sorted(run.weights(FILTERS).items()):
        strips = [filter_strip(name.partition(" ")[2], each[:24]) for name, each in filters]
        sheets["filters.png"] = sheet(strips, tile=42)
    if (field := receptive_field(classifier, images)) is not None:
        caption = f"Effective receptive field, in the {len(field)} px image"
        sheets["receptive-field.png"] = sheet([(caption, field[None, None])], tile=384)
    for name, picture in sheets.items():
        write_bytes(folder / name, png(picture))
    return [folder / name for name in sheets]
