"""Surfaces seen from above: plots, scattered things and long bands.

Their extremes are tissue, cloth, and a plain plate with one speck or scratch.
"""

import torch
from torch import Tensor

from neonate.synthetic.drawing import Dice, Swatches, cover, turned
from neonate.synthetic.materials import natural_colours

_BANDS = 3
_TABLE = 251  # Random values for a lattice's tiles, which then repeat.


class Lands:
    """A fixed catalogue of kinds of surface. A kind fixes statistics, never a layout."""

    def __init__(self, dice: Dice, count: int) -> None:
        shape = count, 1, 1, 1

        def lattice(least: float, most: float, stretch: float) -> Tensor:
            """Tiles to a unit of length, along each axis."""
            stretches = dice.normal(stretch, count, 2, 1, 1).exp()
            return dice.log_uniform(least, most, *shape) * stretches

        self.plots, self.things = lattice(0.5, 4, 0.5), lattice(1.5, 9, 0.25)
        self.bend = dice.log_uniform(0.004, 0.4, *shape)
        self.patchiness = dice.uniform(-0.3, 1, *shape).clamp(min=0)
        self.hedge = dice.normal(0.25, *shape) * dice.chance(0.4, *shape)
        self.crowding = dice.log_uniform(0.03, 1.3, *shape) * dice.chance(0.65, *shape)
        self.thing_size = dice.uniform(0.15, 0.45, *shape)
        self.is_round = dice.chance(0.45, *shape)
        self.disorder = dice.uniform(0, 1.5, *shape).clamp(max=1)
        self.variety = dice.log_uniform(0.1, 1.5, *shape)
        self.bands = dice.integers(_BANDS + 3, *shape) - 2
        self.band_width = dice.log_uniform(0.015, 0.3, *shape) / self.bands.clamp(min=1)
        self.meander = dice.log_uniform(0.01, 0.5, *shape)
        self.crossing = dice.log_uniform(0.03, 3, *shape)
        self.verge = dice.normal(0.3, *shape) * dice.chance(0.5, *shape)

    def compose(self, dice: Dice, which: Tensor, swatches: Swatches) -> tuple[Tensor, Tensor]:
        count, side = len(which), swatches.skin.shape[-1]
        one = count, 1, 1, 1
        points = turned(dice, count, side) * dice.normal(0.12, *one).exp()
        wobble = dice.smooth_noise(count, 2, 4, side) + 0.3 * dice.smooth_noise(count, 2, 11, side)
        images, plots = self._plots(dice, which, points + self.bend[which] * wobble, swatches)
        images, things = self._things(dice, which, points + 0.02 * wobble, images, swatches.skin)

        each = count, _BANDS, 1, 1
        angles = self.crossing[which] * dice.normal(1, *each) + dice.normal(0.3, *one)
        x, y = (points + self.meander[which] * dice.smooth_noise(count, 2, 3, side)).split(1, 1)
        distances = (x * angles.cos() + y * angles.sin() + dice.uniform(-0.7, 0.7, *each)).abs()
        is_absent = torch.arange(_BANDS, device=dice.device).view(-1, 1, 1) >= self.bands[which]
        widths = self.band_width[which] * dice.normal(0.25, *each).exp()
        inside = (widths - distances - 2.0 * is_absent).amax(1, keepdim=True)
        band = cover(inside, side)
        images = images.lerp(swatches.sky, band)
        images += self.verge[which] * cover(0.015 - inside.abs(), side)

        # Haze: from far away a scene's whole range may be a few levels.
        contrast = dice.log_uniform(0.2, 1.5, *one).clamp(max=1)
        images = swatches.ground.mean((2, 3), keepdim=True).lerp(images, contrast)
        return images, torch.where(band > 0.5, -1, torch.where(things > 0.5, -2, plots))

    def _plots(
        self, dice: Dice, which: Tensor, points: Tensor, swatches: Swatches
    ) -> tuple[Tensor, Tensor]:
        count, density = len(which), self.plots[which]
        uneven = points * density + dice.uniform(0, 9, count, 2, 1, 1)
        tiles, within = _tiled(dice, uneven + 0.3 * (1.7 * uneven).sin(), 1.0)
        patchiness = self.patchiness[which]
        is_trim = _by_tile(dice.uniform(0, 1, count, 1, _TABLE), tiles) < 0.4 * patchiness
        tints = _by_tile(natural_colours(dice, count, _TABLE).mT, tiles)
        images = torch.where(is_trim, swatches.trim, swatches.ground) + 0.6 * patchiness * tints
        from_edge = ((0.5 - within.abs()) / density).amin(1, keepdim=True)
        hedges = self.hedge[which] * cover(0.012 - from_edge, points.shape[-1])
        return images + hedges, tiles * (patchiness > 0.2).float()

    def _things(
        self, dice: Dice, which: Tensor, points: Tensor, images: Tensor, skin: Tensor
    ) -> tuple[Tensor, Tensor]:
        count, side = len(which), points.shape[-1]
        density, disorder = self.things[which], self.disorder[which]
        tiles, within = _tiled(
            dice, points * density + dice.uniform(0, 9, count, 2, 1, 1), disorder
        )
        lots = _by_tile(dice.uniform(-1, 1, count, 5, _TABLE), tiles)
        sizes = self.thing_size[which] * (1 + 0.5 * disorder * lots[:, :2])
        offsets = (within - disorder * lots[:, 2:4] * (0.5 - sizes)).abs() / sizes
        across, down = offsets.split(1, 1)
        reach = torch.where(self.is_round[which], torch.hypot(across, down), across.maximum(down))
        clumps = 0.5 + 0.5 * lots[:, 4:] + 0.2 * disorder * dice.smooth_noise(count, 1, 3, side)
        inside = (1 - reach) * self.thing_size[which] / density.mean(1, keepdim=True)
        things = cover(inside, side) * (clumps.abs() < self.crowding[which])
        tints = self.variety[which] * _by_tile(natural_colours(dice, count, _TABLE).mT, tiles)
        darkness = dice.uniform(-0.4, 0.6, count, 1, 1, 1).clamp(min=0)
        shade = 1 - darkness * things.roll((1, 1), (2, 3))
        return (images * shade).lerp(skin + tints, things), things


def _tiled(dice: Dice, points: Tensor, stagger: Tensor | float) -> tuple[Tensor, Tensor]:
    """Each point's tile among rows of unit bricks, and its place from that tile's centre."""
    x, y = points.split(1, 1)
    rows = y.floor().long()
    x = x + stagger * _by_tile(dice.uniform(0, 1, len(points), 1, _TABLE), rows % _TABLE)
    tiles = (x.floor().long() + 37 * rows) % _TABLE
    return tiles, torch.cat([x, y], 1) % 1 - 0.5


def _by_tile(table: Tensor, tiles: Tensor) -> Tensor:
    """A table (N, C, tiles) as an image (N, C, H, W)."""
    indices = tiles.flatten(2).expand(-1, table.shape[1], -1)
    return table.gather(2, indices).unflatten(2, tiles.shape[2:])
