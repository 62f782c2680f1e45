"""The images that a phase learns from and is watched on, whether decoded or generated."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from neonate.data.edges import read_edge_split
from neonate.data.images import Images
from neonate.data.prepare import Prepared
from neonate.models.network import as_batch
from neonate.recipe.schema import Recipe
from neonate.synthetic.generator import Generator

_MOST_WATCHED = 2000  # Generated images for a phase's score.


def seed_from(*numbers: int) -> int:
    """An independent seed for each combination, such as (seed, phase, step)."""
    return int(np.random.SeedSequence([len(numbers), *numbers]).generate_state(1)[0])


@dataclass(frozen=True)
class Pool:
    """uint8 pixels, on the device or in the memory-mapped cache, and a target for each image."""

    pixels: Tensor | Images
    targets: Tensor

    def __len__(self) -> int:
        return len(self.targets)

    def on(self, device: torch.device) -> Self:
        """Keep the pixels on a GPU if they take under a third of its free memory."""
        pixels = self.pixels
        if isinstance(pixels, Images) and device.type == "cuda":
            size = len(pixels) * pixels.pixels[0].nbytes
            if size < torch.cuda.mem_get_info(device)[0] / 3:
                shape = (len(pixels), *pixels.pixels.shape[1:])
                resident = torch.empty(shape, dtype=torch.uint8, device=device)
                for start in range(0, len(pixels), 4096):
                    part = slice(start, start + 4096)
                    resident[part] = torch.from_numpy(pixels.read(part))
                pixels = resident
        return replace(self, pixels=pixels, targets=self.targets.to(device))

    def take(self, indices: Tensor | np.ndarray) -> tuple[Tensor, Tensor]:
        """Float images and their targets, on the targets' device."""
        indices = torch.as_tensor(indices, device=self.targets.device)
        if isinstance(self.pixels, Images):
            pixels = torch.from_numpy(self.pixels.read(indices.cpu().numpy())).to(indices.device)
        else:
            pixels = self.pixels[indices]
        return as_batch(pixels), self.targets[indices]


class Pools:
    """A phase's source. Decoded images are the same each epoch; generated ones are drawn anew."""

    def __init__(self, recipe: Recipe, index: int, data: Prepared | None, device: torch.device):
        self._phase = phase = recipe.phases[index]
        self._seeds, self._device = (recipe.seed, index), device
        self._decoded: list[Pool] = []
        self.fingerprint = ""  # Of files that the run's own data does not cover.
        if phase.source == "given":
            assert data is not None
            for images in (data.train, data.evaluation.images):
                self._decoded.append(
                    Pool(images, torch.from_numpy(images.targets(data.classes))[:, None])
                )
        elif phase.task == "edges" and recipe.data.edges:
            for split in ("train", "test"):
                images, maps = read_edge_split(Path(recipe.data.edges), split, recipe.stored_size)
                self._decoded.append(Pool(images, torch.from_numpy(maps)))
                self.fingerprint += images.fingerprint(maps.tobytes())
        else:
            self._generator = Generator(phase, recipe.stored_size, recipe.seed, device)
        self.count = len(self._decoded[0]) if self._decoded else phase.world.images
        self.is_generated = not self._decoded
        self._latest: tuple[int, Pool] | None = None

    def training(self, epoch: int) -> Pool:
        drawing = 0 if self._decoded else epoch // self._phase.world.reuse
        if self._latest is None or self._latest[0] != drawing:
            self.release()
            self._latest = drawing, self._make(0, self.count, drawing + 1)
        return self._latest[1]

    @cached_property
    def evaluation(self) -> Pool:
        return self._make(1, min(self.count, _MOST_WATCHED), 0)

    def release(self) -> None:
        self._latest = None

    def _make(self, side: int, count: int, drawing: int) -> Pool:
        if self._decoded:
            return self._decoded[side].on(self._device)
        return Pool(*self._generator.draw(count, seed_from(*self._seeds, drawing)))
