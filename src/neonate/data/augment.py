"""Random flips, shifts, crops, turns and lighting, on whole batches on the device.

A flip is a number from 0 to 7. Bit 0 mirrors left and right, bit 1 top and bottom, and bit 2
swaps the axes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.data.images import Images, spread
from neonate.recipe.schema import Augment
from neonate.spec import PICTURE_CHANNELS, Size

FLIP_COUNTS = {"none": 1, "mirror": 2, "both": 4, "all": 8}
_UPRIGHT_CHANGE = 0.09  # Cells and satellite tiles measure up to 0.07, photographs from 0.11.


class Draws(NamedTuple):
    """The random choices for some images, a row each."""

    window: Tensor  # (N, 2, 3): from the output's coordinates to the image's, both -1 to 1.
    shift: Tensor  # (N, 2), in pixels of a square image as wide as this one.
    light: Tensor  # (N, 2): gain and offset.
    hole: Tensor  # (N, 2): the centre of the erased square.
    tint: Tensor  # (N, 4): the change of saturation, and of three channels' gains.


def draw(
    settings: Augment, flips: np.ndarray, margin: float, size: Size, rng: np.random.Generator
) -> list[np.ndarray]:
    """The fields of `Draws`, for images with these flips."""
    count = len(flips)
    altered = rng.random((count, 1)) >= settings.intact
    zoom = rng.uniform(settings.crop, 1, (count, 1))
    sides = np.where(altered, zoom ** rng.uniform(0.6, 1.4, (count, 2)), 1) / margin
    centres = rng.uniform(-1, 1, (count, 2)) * (1 - sides) * altered
    signs = 1 - 2 * (flips[:, None] >> np.arange(2) & 1)
    axes = np.where(flips[:, None, None] & 4, np.eye(2)[::-1], np.eye(2))
    window = np.concatenate([axes * (sides * signs)[..., None], centres[..., None]], axis=2)
    pixels = rng.integers(-settings.shift, settings.shift + 1, (count, 2)) * altered
    shift = pixels * (1, size.width / size.height)
    light = rng.uniform(-settings.light, settings.light, (count, 2)) * (1, 0.25) * altered
    hole = np.where(altered, rng.uniform(-1, 1, (count, 2)), np.inf)
    if settings.turn:
        angles = np.radians(rng.uniform(-settings.turn, settings.turn, count)) * altered[:, 0]
        cos, sin, stretch = np.cos(angles), np.sin(angles), size.width / size.height
        turns = np.stack([cos, -sin / stretch, sin * stretch, cos], 1).reshape(count, 2, 2)
        window[..., :2] = window[..., :2] @ turns
    tint = rng.uniform(-settings.tint, settings.tint, (count, 4)) * altered
    return [values.astype(np.float32) for values in (window, shift, light, hole, tint)]


def augment(images: Tensor, draws: Draws, settings: Augment, size: Size) -> Tensor:
    """Apply the draws to a float batch, giving images of this size."""
    count, _, _, width = images.shape
    y, x = (torch.linspace(1 / n - 1, 1 - 1 / n, n, device=images.device) for n in size)
    moves = settings.flip != "none" or settings.shift or settings.crop < 1 or settings.turn
    if moves or size != images.shape[-2:]:
        across, down, centre = draws.window.view(count, 1, 1, 2, 3).unbind(-1)
        centre = centre.add(draws.shift.view(count, 1, 1, 2), alpha=2 / width)
        grid = centre.addcmul(across, x[:, None]) + down * y[:, None, None]
        images = F.grid_sample(images, grid, padding_mode=settings.padding, align_corners=False)
    if settings.light:
        gain, offset = draws.light.view(count, 2, 1, 1, 1).unbind(1)
        images = images.addcmul(images - 0.5, gain).add_(offset)
    if settings.tint and images.shape[1] == PICTURE_CHANNELS:
        saturation, gains = draws.tint[..., None, None].split([1, 3], 1)
        images = images.lerp(images.mean(1, keepdim=True), saturation) * (1 + gains / 6)
    if settings.erase:
        columns = (x - draws.hole[:, :1]).abs() < settings.erase
        rows = (y - draws.hole[:, 1:]).abs() < settings.erase
        images = images.masked_fill(rows[:, None, :, None] & columns[:, None, None, :], 0.5)
    return images


def has_upright(images: Images) -> bool:
    """Whether a turn changes where these images are, on average, bright and busy.

    It does for photographs, whose sky is up. It hardly does for cells or satellite tiles. The turn
    is a quarter for square images, and a half for others.
    """
    chosen, (height, width, channels) = spread(len(images), 1000), images.pixels.shape[1:]
    sample = np.array_split(
        chosen, min(len(chosen), 1 + len(chosen) * height * width * channels // 2**22)
    )
    parts = (torch.from_numpy(images.read(part)).float().mean(3)[:, None] for part in sample)
    small = torch.cat([F.interpolate(part, 32, mode="area") for part in parts])

    def layout(batch: Tensor) -> Tensor:
        grain = [batch.diff(dim=axis).abs().log1p() for axis in (2, 3)]
        return torch.cat([F.adaptive_avg_pool2d(each, 3) for each in (batch / 64, *grain)], 1)

    change = layout(small) - layout(small.rot90(1 if height == width else 2, (2, 3)))
    # The squared mean change, less the part that chance alone would give.
    squared = change.mean(0).square() - change.var(0) / len(change)
    return bool(squared.mean() > _UPRIGHT_CHANGE**2)
