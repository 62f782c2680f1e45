"""Building a network from the plain values that a run's `config.json` holds."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from neonate.errors import InputError
from neonate.models.backbone import Backbone, OwnModule, widened
from neonate.models.fast import BandMixer, FastNetwork
from neonate.models.papers import DptNetwork, GrowingVgg
from neonate.plugins import is_plugin, plugin
from neonate.spec import PICTURE_CHANNELS, ImageSpec, Size

OWN_MODULE = "module"
OUR_MODELS = ("fast", "growing-vgg", "dpt")


def is_users(model: str) -> bool:
    return model == OWN_MODULE or is_plugin(model)


@dataclass(frozen=True)
class Architecture:
    model: str
    width: float
    channels: tuple[int, ...]
    depths: tuple[int, ...]
    stride: int
    form: str
    entry_kernel: int = 3
    pool: str = "last"
    colours: tuple[int, ...] = (1, 2, 3)

    def build(
        self, spec: ImageSpec, module: nn.Module | None = None, pretrained: bool = False
    ) -> Backbone:
        if module is None and is_plugin(self.model) and isinstance(plugin(self.model), nn.Module):
            raise InputError("Each run needs a new module here. Give its class, not an instance.")
        if module is not None or is_plugin(self.model):
            return OwnModule(plugin(self.model)() if module is None else module)
        if self.model == "fast":
            channels = [widened(each, self.width) for each in self.channels]
            has_bands = spec.channels != PICTURE_CHANNELS
            mixer = BandMixer(spec.channels, self.colours) if has_bands else None
            return FastNetwork(
                channels, self.depths, self.stride, self.entry_kernel, self.pool, mixer
            )
        if self.model == "growing-vgg":
            return GrowingVgg(spec.channels, self.width)
        if self.model == "dpt":
            return DptNetwork(spec.channels, self.width)
        from neonate.models.timm_models import TimmBackbone

        return TimmBackbone(self.model, spec, self.width, self.form, pretrained)


class Network(nn.Module):
    def __init__(self, backbone: Backbone, head: nn.Module, reads_maps: bool = False) -> None:
        super().__init__()
        self.backbone, self.head, self.reads_maps = backbone, head, reads_maps

    def forward(self, images: Tensor, flips: Tensor | None = None) -> Tensor:
        """`flips` says how each image was flipped; by default, not at all."""
        if flips is None:
            flips = torch.zeros(images.shape[0], dtype=torch.int64, device=images.device)
        return self.head(self.features(images), flips).float()

    def features(self, images: Tensor) -> Tensor:
        images = images.contiguous(memory_format=self.backbone.memory_format)
        return self.backbone.maps(images) if self.reads_maps else self.backbone(images)

    def place(self, device: torch.device) -> Network:
        # On MPS, BatchNorm's gradient is wrong for channels-last maps.
        if device.type == "mps" or (device.type == "cpu" and any(map(_overruns, self.modules()))):
            self.backbone.memory_format = torch.contiguous_format
        return self.to(device, memory_format=self.backbone.memory_format)  # type: ignore[call-overload]


def _overruns(layer: nn.Module) -> bool:
    """In channels-last, oneDNN's AVX2 gradient of such a layer corrupts the heap (torch 2.16)."""
    if not isinstance(layer, nn.Conv2d):
        return False
    return layer.kernel_size == (1, 1) and max(layer.stride) > 1 and layer.in_channels < 8


def as_batch(pixels: Tensor) -> Tensor:
    """uint8 (N, H, W, C) as the float (N, C, H, W) from 0 to 1 that networks take."""
    return pixels.permute(0, 3, 1, 2) / 255


def centre_crop(images: Tensor, size: Size) -> Tensor:
    top, left = (images.shape[-2] - size.height) // 2, (images.shape[-1] - size.width) // 2
    return images[..., top : top + size.height, left : left + size.width]
