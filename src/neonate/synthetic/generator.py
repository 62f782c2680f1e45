"""A phase's generated images, as pixels and targets like those of decoded files."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from neonate.errors import InputError
from neonate.plugins import is_plugin, plugin
from neonate.recipe.schema import Phase
from neonate.synthetic.drawing import Dice, Drawing, as_pixels
from neonate.synthetic.scenes import Studio, label_counts
from neonate.synthetic.shapes import SHAPES, draw_shapes

# Drawn at a time: few enough for a CPU's cache, enough to fill a GPU.
_CHUNK_PIXELS = {"cpu": 2**17, "mps": 2**20, "cuda": 2**22}


class LabelKind(NamedTuple):
    name: str
    classes: int
    weight: float  # In the loss.


def label_kinds(phase: Phase) -> list[LabelKind]:
    """The labels that the phase learns on each of its images."""
    if phase.source == "shapes":
        return [LabelKind("shape", len(SHAPES), 1.0)]
    if is_plugin(phase.source):
        return [LabelKind("object", phase.world.objects, 1.0)]
    counts = label_counts(phase.world)
    return [LabelKind(name, counts[name], weight) for name, weight in phase.world.labels.items()]


class Generator:
    def __init__(self, phase: Phase, side: int, world_seed: int, device: torch.device) -> None:
        self.side, self.device = side, device
        self._draw: Callable[[Dice, int, int], Drawing] = _shapes
        if phase.source == "scenes":
            self._draw = Studio(Dice(world_seed, device), phase.world).draw
        elif is_plugin(phase.source):
            self._draw = partial(_own_world, phase)

    def draw(
        self, count: int, seed: int, targets_of: Callable[[Drawing], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """uint8 pixels (N, H, W, 3), and their targets."""
        dice, pixels, targets = Dice(seed, self.device), [], []
        chunk = max(4, _CHUNK_PIXELS[self.device.type] // self.side**2)
        for start in range(0, count, chunk):
            drawing = self._draw(dice, min(chunk, count - start), self.side)
            pixels.append(as_pixels(drawing.images))
            targets.append(targets_of(drawing))
        return torch.cat(pixels), torch.cat(targets)


def _shapes(dice: Dice, count: int, side: int) -> Drawing:
    images, labels = draw_shapes(dice, count, side)
    return Drawing(images, {"shape": labels})


def _own_world(phase: Phase, dice: Dice, count: int, side: int) -> Drawing:
    """The user's function draws on the CPU, with torch's own generator seeded for it."""
    labels, shape = dice.integers(phase.world.objects, count), (count, 3, side, side)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(dice.integers(2**32, 1)))
        images = plugin(phase.source)(labels.cpu(), side)
    if not isinstance(images, Tensor) or images.shape != shape or not images.is_floating_point():
        raise InputError(f"'{phase.source}' must return a float tensor of shape {shape}.")
    return Drawing(images.to(dice.device), {"object": labels})
