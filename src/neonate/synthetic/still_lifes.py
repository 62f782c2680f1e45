"""A lit object before ground, sky and clutter."""

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.development.retina import blur
from neonate.synthetic.drawing import Dice, Swatches, coordinates, softened
from neonate.synthetic.materials import COLOURS, Materials
from neonate.synthetic.objects import FAR, PARTS, Objects

_BYSTANDERS = 2
_CONFLICT_SEED = 2**33  # Above any recipe's.


class StillLifes:
    def __init__(self, dice: Dice, count: int) -> None:
        self.objects = Objects(dice, count)

    def compose(self, dice: Dice, which: Tensor, swatches: Swatches) -> tuple[Tensor, Tensor]:
        count, side = len(which), swatches.skin.shape[-1]
        depth, part = self.objects.view(dice, which, side)
        trimmed = self.objects.trimmed[which].gather(1, part.flatten(1)).view(count, 1, side, side)
        figure = torch.where(trimmed, swatches.trim, swatches.skin) * _shading(dice, depth)
        parts = torch.where(depth < FAR, part + 1.0, 0.0)[:, None]

        images, regions = _landscape(dice, swatches.ground, swatches.sky)
        for other in range(1, _BYSTANDERS + 1):
            far_figure, far_parts = _moved_aside(dice, figure.roll(other, 0), parts.roll(other, 0))
            images = torch.where(far_parts > 0, far_figure, images)
            regions = torch.where(far_parts > 0, far_parts + other * PARTS, regions)
        images = softened(dice, images, side / 50) * _shadow(dice, parts > 0)
        return torch.where(parts > 0, figure, images), torch.where(parts > 0, parts, regions)


def cue_conflicts(count: int, side: int) -> Tensor:
    """(3, count, 3, side, side), on grey: objects, each again in another's material, and that
    other in its material. They are always the same, and from catalogues that no training has.
    """
    dice, each = Dice(_CONFLICT_SEED, torch.device("cpu")), torch.arange(count)
    depth, _ = Objects(dice, count).view(dice, each, side)
    light, is_object = _shading(dice, depth), (depth < FAR)[:, None]
    materials = Materials(dice, count)

    def painted(shapes: Tensor, kinds: Tensor) -> Tensor:
        swatches = materials.paint(dice, kinds, kinds % COLOURS, torch.ones(count), side)
        return torch.where(is_object[shapes], swatches * light[shapes], 0.5).clamp(0, 1)

    other = each.roll(1)
    return torch.stack([painted(each, each), painted(each, other), painted(other, each)])


def _shading(dice: Dice, depth: Tensor) -> Tensor:
    """Diffuse light and a highlight, from the slope of the depth map."""
    count, side = len(depth), depth.shape[-1]
    depth = depth[:, None]
    padded = F.pad(depth, (1, 1, 1, 1), mode="replicate")

    def slope(before: Tensor, after: Tensor) -> Tensor:
        # The gentler side, as the other may be a step to another part.
        behind, ahead = depth - before, after - depth
        return torch.where(behind.abs() < ahead.abs(), behind, ahead) * (side / 2)

    across = slope(padded[..., 1:-1, :-2], padded[..., 1:-1, 2:])
    down = slope(padded[..., :-2, 1:-1], padded[..., 2:, 1:-1])
    sun_x, sun_y = dice.normal(0.8, 2, count, 1, 1, 1)
    sun_y = sun_y - 0.7
    lengths = (across.square() + down.square() + 1) * (sun_x.square() + sun_y.square() + 1)
    lit = ((across * sun_x + down * sun_y + 1) * lengths.rsqrt()).clamp(min=0)
    ambient = dice.uniform(0.25, 0.9, count, 1, 1, 1)
    gloss = dice.uniform(-0.8, 0.8, count, 1, 1, 1).clamp(min=0)
    return ambient + (1.25 - ambient) * lit + gloss * lit.square().square().square().square()


def _landscape(dice: Dice, ground: Tensor, sky: Tensor) -> tuple[Tensor, Tensor]:
    """Ground below a horizon that may be straight, hilly, broken up or out of sight."""
    count, side = len(ground), ground.shape[-1]
    x, y = coordinates(side, dice.device)
    hills = dice.smooth_noise(count, 1, 5, side) + 0.3 * dice.smooth_noise(count, 1, 16, side)
    horizon = dice.uniform(-1.6, 0.4, count, 1, 1, 1) + x * dice.normal(0.2, count, 1, 1, 1)
    is_ground = y > horizon + hills * dice.log_uniform(0.005, 1, count, 1, 1, 1)
    return torch.where(is_ground, ground, sky), -is_ground.float()


def _moved_aside(dice: Dice, figure: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
    """Other scenes' objects, smaller and off centre, serve as clutter at no cost of casting."""
    count, side = len(figure), figure.shape[-1]
    place = F.normalize(dice.normal(1, count, 2, 1, 1)) * dice.uniform(0.7, 1.7, count, 1, 1, 1)
    grid = (coordinates(side, dice.device) - place) / dice.uniform(0.3, 0.8, count, 1, 1, 1)
    layers = torch.cat([figure, parts], 1)
    moved = F.grid_sample(layers, grid.permute(0, 2, 3, 1), mode="nearest", align_corners=False)
    return moved[:, :3], moved[:, 3:]


def _shadow(dice: Dice, silhouette: Tensor) -> Tensor:
    count, side = len(silhouette), silhouette.shape[-1]
    dropped = F.pad(silhouette.float(), (0, 0, side // 12, -(side // 12)))
    return 1 - blur(dropped, side / 32) * dice.uniform(-0.3, 0.7, count, 1, 1, 1).clamp(min=0)
