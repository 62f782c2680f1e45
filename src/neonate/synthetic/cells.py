"""Flat, soft bodies with a lobed core and grains, among others, as under a microscope."""

from math import pi

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.synthetic.drawing import Dice, Swatches, cover, turned
from neonate.synthetic.materials import natural_colours

_LOBES, _NEIGHBOURS = 5, 7
_GRAIN_SIZES = 12, 22, 40  # Grains across the image.


class Cells:
    """A fixed catalogue of kinds of cell. No two drawings of a kind are quite alike."""

    def __init__(self, dice: Dice, count: int) -> None:
        shape = count, 1, 1, 1
        self.radius = dice.log_uniform(0.28, 0.8, *shape)
        self.stretch = 1 + dice.log_uniform(0.05, 1.2, *shape) * dice.chance(0.35, *shape)
        self.roughness = dice.log_uniform(0.003, 0.06, count, 2, 1, 1, 1)  # Coarse, and fine.
        self.rim = dice.normal(0.3, *shape) * dice.chance(0.5, *shape)
        # Lobes lie along an arc. Their sizes and places are shares of the radius.
        self.lobes = dice.integers(_LOBES + 1, *shape)
        self.lobe_size = dice.uniform(0.3, 0.9, *shape) * self.lobes.clamp(min=1) ** -0.45
        self.arc = dice.uniform(0.1, 1, *shape) * (0.95 - self.lobe_size)
        self.spacing = dice.uniform(0.35, 1, *shape) * 2 * pi / self.lobes.clamp(min=3)
        self.grain_size = dice.integers(len(_GRAIN_SIZES), count)
        self.sparseness = dice.uniform(0.2, 1.6, *shape)
        self.grain_tint = dice.normal(0.35, *shape) * dice.chance(0.6, *shape)
        self.grains_on_core = dice.chance(0.4, *shape)

    def compose(self, dice: Dice, which: Tensor, swatches: Swatches) -> tuple[Tensor, Tensor]:
        count, side = len(which), swatches.skin.shape[-1]
        one = count, 1, 1, 1
        points = turned(dice, count, side) + dice.normal(0.08, count, 2, 1, 1)
        points += 0.035 * dice.smooth_noise(count, 2, 5, side)
        images, others = _crowd(dice, points, swatches)

        radius = self.radius[which] * dice.normal(0.09, *one).exp()
        stretch = (self.stretch[which] * dice.normal(0.1, *one).exp()).sqrt()
        x, y = points[:, :1] / stretch, points[:, 1:] * stretch
        coarse, fine = self.roughness[which].unbind(1)
        ragged = coarse * 2 * dice.smooth_noise(count, 1, 7, side)
        inside = radius - torch.hypot(x, y) + ragged + fine * dice.smooth_noise(count, 1, 20, side)
        body, core = cover(inside, side), self._core(dice, which, x, y, radius)

        # Stains differ, and the core is often only a darker shade of the body.
        skin = swatches.skin * (1 - self.rim[which] * (-14 * inside.clamp(min=0)).exp())
        trim = swatches.trim.lerp(0.6 * swatches.skin, dice.uniform(-0.7, 0.7, *one).clamp(min=0))
        noises = torch.stack([dice.smooth_noise(count, 1, each, side) for each in _GRAIN_SIZES], 1)
        noise = noises[torch.arange(count), self.grain_size[which]]
        grains = (4 * (noise - self.sparseness[which] * 0.8)).clamp(0, 1)
        grains *= torch.where(self.grains_on_core[which], 1, 1 - core)
        tint = self.grain_tint[which] * (1 + 3 * natural_colours(dice, count)[..., None, None])
        images = images.lerp(skin.lerp(trim, core) + grains * tint, body)
        return images, torch.where(body > 0.5, 1 + core.round(), 3 * others.round())

    def _core(self, dice: Dice, which: Tensor, x: Tensor, y: Tensor, radius: Tensor) -> Tensor:
        count, lobes = len(which), torch.arange(_LOBES, device=dice.device).view(-1, 1, 1)
        each = count, _LOBES, 1, 1
        angles = lobes * self.spacing[which] + dice.normal(0.15, *each)
        angles += dice.uniform(-pi, pi, count, 1, 1, 1)
        arc = radius * (self.arc[which] + dice.normal(0.06, *each))
        sizes = radius * self.lobe_size[which] * dice.normal(0.12, *each).exp()
        inside = sizes - torch.hypot(x - arc * angles.cos(), y - arc * angles.sin())
        inside = inside - 2.0 * (lobes >= self.lobes[which])
        merged = (40 * inside.clamp(min=-0.5)).logsumexp(1, keepdim=True) / 40
        return cover(merged, x.shape[-1])


def _crowd(dice: Dice, points: Tensor, swatches: Swatches) -> tuple[Tensor, Tensor]:
    """Ground, with plain discs around its middle that have no bearing on the label."""
    count, side = len(points), points.shape[-1]
    one, each = (count, 1, 1, 1), (count, _NEIGHBOURS, 1, 1)
    places = F.normalize(dice.normal(1, 2, *each), dim=0) * dice.uniform(0.6, 1.4, *each)
    sizes = dice.log_uniform(0.08, 0.45, *one) * dice.normal(0.15, *each).exp()
    sizes *= dice.uniform(0, 1, *each) < dice.uniform(0, 1.3, *one)
    distances = torch.hypot(points[:, :1] - places[0], points[:, 1:] - places[1])
    inside = (sizes - distances).amax(1, keepdim=True)
    flat = swatches.ground.mean((2, 3), keepdim=True)
    ground = flat.lerp(swatches.ground, dice.uniform(0.1, 1, *one))
    discs = swatches.sky.lerp(ground, (inside * dice.uniform(0, 3, *one)).clamp(0, 1))
    others = cover(inside, side)
    return ground.lerp(discs, others), others
