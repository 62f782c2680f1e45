"""Trying a model on blank images, to learn its shapes and costs before any training."""

from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from neonate.models.backbone import Backbone, OwnModule
from neonate.models.network import Network
from neonate.spec import ImageSpec

SHAPE_ERRORS = (AssertionError, RuntimeError)  # timm asserts; torch raises.


def feature_shape(backbone: Backbone, spec: ImageSpec, maps: bool = False) -> tuple[int, ...]:
    """The shape of one image's features. This leaves the backbone in evaluation mode."""
    images = torch.zeros(1, spec.channels, *spec.size, device=next(backbone.parameters()).device)
    with torch.no_grad(), ExitStack() as hooks:
        for layer in backbone.modules():
            if isinstance(layer, nn.Conv2d) and max(layer.stride) > 1:
                hooks.enter_context(layer.register_forward_pre_hook(_refuse_one_pixel))
        return tuple((backbone.eval().maps if maps else backbone.eval())(images).shape[1:])


def features_if_possible(backbone: Backbone, spec: ImageSpec) -> tuple[int, ...] | None:
    try:
        return feature_shape(backbone, spec)
    except SHAPE_ERRORS:
        return None


def gives_outputs(backbone: Backbone, features: tuple[int, ...] | None, outputs: int) -> bool:
    """Whether this is the user's module, and needs no head."""
    return isinstance(backbone, OwnModule) and features == (outputs,)


class Cost(NamedTuple):
    """Of one image's forward and backward pass."""

    flops: int
    values_kept: int  # From the one pass to the other.


def image_cost(network: Network, spec: ImageSpec) -> Cost:
    weights = {each.data_ptr() for each in network.parameters()}
    kept: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        if tensor.data_ptr() not in weights:
            kept[tensor.data_ptr()] = tensor.numel()
        return tensor

    noting = torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor)
    with torch.enable_grad(), noting, FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, spec.channels, *spec.size)).sum().backward()
    return Cost(counter.get_total_flops(), sum(kept.values()))


def _refuse_one_pixel(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """There, oneDNN's bf16 gradient of the weights holds uninitialised memory (torch 2.14)."""
    if min(inputs[0].shape[-2:]) == 1:
        raise RuntimeError("a strided convolution is left a map of one pixel")
