"""A phase's generated images, as pixels and targets like those of decoded files."""

import torch
from torch import Tensor

from neonate.recipe.schema import Phase
from neonate.synthetic.drawing import Dice, as_pixels
from neonate.synthetic.scenes import Studio, label_counts
from neonate.synthetic.shapes import SHAPES, draw_shapes

# Drawn at a time: few enough for a CPU's cache, enough to fill a GPU.
_CHUNK_PIXELS = {"cpu": 2**17, "mps": 2**20, "cuda": 2**22}


def class_counts(phase: Phase) -> tuple[int, ...]:
    """The number of classes of each label on the phase's images."""
    if phase.source == "shapes":
        return (len(SHAPES),)
    counts = label_counts(phase.world.objects, phase.world.patterns)
    return tuple(counts[name] for name in phase.world.labels)


class Generator:
    def __init__(self, phase: Phase, side: int, world_seed: int, device: torch.device) -> None:
        self.phase, self.side, self.device = phase, side, device
        self.studio = Studio(Dice(world_seed, device), phase.world.objects, phase.world.patterns)

    def draw(self, count: int, seed: int) -> tuple[Tensor, Tensor]:
        """uint8 pixels (N, H, W, 3), and labels (N, labels) or edge maps (N, 1, H, W)."""
        dice = Dice(seed, self.device)
        chunk = max(4, _CHUNK_PIXELS[self.device.type] // self.side**2)
        drawn = [self._chunk(dice, min(chunk, count - start)) for start in range(0, count, chunk)]
        pixels, targets = zip(*drawn, strict=True)
        return torch.cat(pixels), torch.cat(targets)

    def _chunk(self, dice: Dice, count: int) -> tuple[Tensor, Tensor]:
        if self.phase.source == "shapes":
            images, labels = draw_shapes(dice, count, self.side)
            return as_pixels(images), labels[:, None]
        scenes = self.studio.draw(dice, count, self.side)
        if self.phase.task == "edges":
            return as_pixels(scenes.images), scenes.edges
        columns = [scenes.labels[name] for name in self.phase.world.labels]
        return as_pixels(scenes.images), torch.stack(columns, 1)
