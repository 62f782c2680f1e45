"""Seeded randomness and small helpers for the generators."""

from dataclasses import dataclass
from math import pi
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.development.retina import blur


@dataclass(frozen=True)
class Drawing:
    images: Tensor  # (N, 3, H, W), from 0 to 1.
    labels: dict[str, Tensor]
    regions: Tensor | None = None  # (N, 1, H, W): a number for each visible part or background.


class Swatches(NamedTuple):
    """The four materials of some scenes, each (N, 3, H, W)."""

    skin: Tensor
    trim: Tensor
    ground: Tensor
    sky: Tensor


class Dice:
    """Random tensors on one device, from a generator of their own."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.device = device
        self._generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self._generator)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low * (high / low) ** self.uniform(0, 1, *shape)

    def normal(self, deviation: float, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self.device) * deviation

    def integers(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._generator, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def smooth_noise(self, count: int, channels: int, cells: int, side: int) -> Tensor:
        coarse = self.normal(1, count, channels, cells, cells)
        return F.interpolate(coarse, (side, side), mode="bilinear", align_corners=True)


def coordinates(side: int, device: torch.device) -> Tensor:
    """(2, side, side): x to the right and y downward at each pixel's centre, within -1 and 1."""
    line = (torch.arange(side, device=device) + 0.5) * (2 / side) - 1
    return torch.stack(torch.meshgrid(line, line, indexing="xy"))


def turned(dice: Dice, count: int, side: int) -> Tensor:
    """(count, 2, side, side): coordinates, each pair at its own angle and perhaps mirrored."""
    x, y = coordinates(side, dice.device)
    x, angle = x * (1 - 2 * dice.integers(2, count, 1, 1)), dice.uniform(-pi, pi, count, 1, 1)
    return torch.stack([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], 1)


def cover(inside: Tensor, side: int) -> Tensor:
    """The share of each pixel that a shape fills, from the pixel's distance inside its outline."""
    return (inside * (side / 2) + 0.5).clamp(0, 1)


def softened(dice: Dice, images: Tensor, sigma: float) -> Tensor:
    amount = dice.uniform(-0.5, 1.3, len(images), 1, 1, 1).clamp(0, 1)
    return images.lerp(blur(images, sigma), amount)


def as_pixels(images: Tensor) -> Tensor:
    """A float batch (N, C, H, W) in the form of decoded files: uint8 (N, H, W, C)."""
    return images.clamp(0, 1).mul(255).round().to(torch.uint8).permute(0, 2, 3, 1).contiguous()
