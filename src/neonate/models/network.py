"""Building a backbone and a head from the plain values that a run's `config.json` holds."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from neonate.models.backbone import Backbone, OwnModule, widened
from neonate.models.fast import FastNetwork
from neonate.models.heads import ClassHead, EdgeDecoder, NoHead
from neonate.models.papers import DptNetwork, GrowingVgg

OWN_MODULE = "module"
OUR_MODELS = ("fast", "growing-vgg", "dpt")


@dataclass(frozen=True)
class Architecture:
    model: str
    size: int
    width: float
    channels: tuple[int, ...]
    depths: tuple[int, ...]
    stride: int
    form: str
    entry_kernel: int = 3

    def build(self, module: nn.Module | None = None, imagenet: bool = False) -> Backbone:
        if module is not None:
            return OwnModule(module)
        if self.model == "fast":
            channels = [widened(each, self.width) for each in self.channels]
            return FastNetwork(channels, self.depths, self.stride, self.entry_kernel)
        if self.model == "growing-vgg":
            return GrowingVgg(self.width)
        if self.model == "dpt":
            return DptNetwork(self.width)
        from neonate.models.timm_models import TimmBackbone

        return TimmBackbone(self.model, self.size, self.width, self.form, imagenet)


@dataclass(frozen=True)
class HeadShape:
    kind: str  # "classes", "edges" or "none"
    features: tuple[int, ...]  # The shape of the backbone's output for one image.
    outputs: int  # Scores, or the side of an edge map.
    hidden: tuple[int, ...] = ()
    dropout: float = 0.0
    flips: int = 1

    def build(self) -> nn.Module:
        if self.kind == "none":
            return NoHead()
        if self.kind == "edges":
            return EdgeDecoder(self.features[0], self.features[1], self.outputs)
        return ClassHead(self.features[0], self.outputs, self.hidden, self.dropout, self.flips)


class Network(nn.Module):
    def __init__(self, backbone: Backbone, head: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, images: Tensor, flips: Tensor | None = None) -> Tensor:
        """`flips` says how each image was flipped; by default, not at all."""
        if flips is None:
            flips = torch.zeros(images.shape[0], dtype=torch.int64, device=images.device)
        images = images.contiguous(memory_format=self.backbone.memory_format)
        needs_maps = isinstance(self.head, EdgeDecoder)
        features = self.backbone.maps(images) if needs_maps else self.backbone(images)
        return self.head(features, flips).float()

    def place(self, device: torch.device) -> "Network":
        return self.to(device, memory_format=self.backbone.memory_format)  # type: ignore[call-overload]


def as_batch(pixels: Tensor) -> Tensor:
    """uint8 (N, H, W, 3) as the float (N, 3, H, W) from 0 to 1 that networks take."""
    return pixels.permute(0, 3, 1, 2) / 255


def centre_crop(images: Tensor, side: int) -> Tensor:
    start = (images.shape[-1] - side) // 2
    return images[..., start : start + side, start : start + side]
