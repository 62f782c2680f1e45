"""Scenes: a subject from one of three worlds, in four materials, with its labels and regions."""

from typing import Protocol

import torch
from torch import Tensor

from neonate.development.retina import blur
from neonate.recipe.schema import World
from neonate.synthetic.cells import Cells
from neonate.synthetic.drawing import Dice, Drawing, Swatches, softened
from neonate.synthetic.lands import Lands
from neonate.synthetic.materials import COLOURS, Materials
from neonate.synthetic.still_lifes import StillLifes

_MATERIALS = Swatches._fields


class Catalogue(Protocol):
    def compose(self, dice: Dice, which: Tensor, swatches: Swatches) -> tuple[Tensor, Tensor]:
        """A new image of each of these subjects, and a number for each pixel's region."""


def label_counts(world: World) -> dict[str, int]:
    """How many classes each of a scene's labels has."""
    counts = {"object": world.objects + world.cells + world.lands}
    for name in _MATERIALS:
        counts |= {name: world.patterns, f"{name}_colour": COLOURS}
    return counts


class Studio:
    """Draws scenes from catalogues of subjects and materials that `dice` fixes."""

    def __init__(self, dice: Dice, world: World) -> None:
        self.world = world
        solids = StillLifes(dice, world.objects)
        self.materials = Materials(dice, world.patterns)
        self.catalogues: list[tuple[Catalogue, int]] = [
            (solids, world.objects),
            (Cells(dice, world.cells), world.cells),
            (Lands(dice, world.lands), world.lands),
        ]

    def draw(self, dice: Dice, count: int, side: int) -> Drawing:
        # Shape, pattern and colour are independent, so that none gives another away.
        which = dice.integers(label_counts(self.world)["object"], count)
        pattern = dice.integers(self.world.patterns, 4, count)
        colour = dice.integers(COLOURS, 4, count)
        boldness = dice.log_uniform(0.25, 1.3, 4, count)
        boldness[_MATERIALS.index("sky")] *= dice.uniform(0, 1, count)
        swatches = self.materials.paint(
            dice, pattern.flatten(), colour.flatten(), boldness.flatten(), side
        ).unflatten(0, (4, count))

        images, regions = torch.empty_like(swatches[0]), torch.empty_like(swatches[0, :, :1])
        first = 0
        for catalogue, size in self.catalogues:
            if size and (is_here := (which >= first) & (which < first + size)).any():
                images[is_here], regions[is_here] = catalogue.compose(
                    dice, which[is_here] - first, Swatches(*swatches[:, is_here])
                )
            first += size

        labels = {"object": which}
        for index, name in enumerate(_MATERIALS):
            labels |= {name: pattern[index], f"{name}_colour": colour[index]}
        return Drawing(_photographed(dice, images), labels, regions)


def _photographed(dice: Dice, images: Tensor) -> Tensor:
    """Uneven light, a lens and a sensor."""
    count, side = len(images), images.shape[-1]
    light = dice.smooth_noise(count, 1, 4, side) * dice.uniform(0, 0.2, count, 1, 1, 1)
    images = softened(dice, blur(images * (1 + light), 0.45), side / 64)
    grain = dice.normal(1, count, 1, side, side) * dice.log_uniform(1e-3, 0.02, count, 1, 1, 1)
    return (images + grain).clamp(0, 1)
