"""The images that a phase learns from and is watched on, whether decoded or generated."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from neonate.data.decoded_sets import joined
from neonate.data.images import Images
from neonate.data.labels import strata
from neonate.data.prepare import Prepared
from neonate.data.splits import fold_numbers
from neonate.errors import InputError
from neonate.models.network import as_batch
from neonate.recipe.schema import Phase, Recipe
from neonate.spec import ImageSpec
from neonate.synthetic.generator import Generator
from neonate.tasks import label_task_named, task_named
from neonate.tasks.base import LabelTask, Task

_TRAINING, _EVALUATION = 0, 1
_FOLDS = 4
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


def task_name(phase: Phase, data: Prepared | None = None) -> str:
    if phase.task != "auto":
        return phase.task
    return data.reading if data and phase.source == "given" else "classes"


class Pools:
    """A phase's task and images. Decoded ones are the same each epoch; generated ones are new."""

    def __init__(
        self,
        recipe: Recipe,
        index: int,
        spec: ImageSpec,
        data: Prepared | None,
        device: torch.device,
        task: LabelTask | None = None,
    ) -> None:
        """`task` is that of another phase, whose head this one shares."""
        phase = recipe.phases[index]
        self.spec = spec
        self._reuse, self._seeds, self._device = phase.world.reuse, (recipe.seed, index), device
        self.task: Task
        self.strata: np.ndarray | None = None  # For `balance`: a number for each image's kind.
        self._data = data
        self.fingerprint = ""  # Of files that the run's own data does not cover.
        if phase.source == "given":
            assert data is not None
            self.task = task = task or label_task_named(task_name(phase, data)).for_labels(
                data.classes, data.learned.labels, phase.label_smoothing
            )
            if task.reads != data.reading:
                raise InputError("One run has one target. Give its phases the same task.")
            parts = (data.learned, data.evaluation.images)
            if task.can_be_balanced:
                self.strata = np.unique(strata(parts[0].labels, task.reads), return_inverse=True)[1]
            self._decoded = [Pool(images, task.targets(images.labels)) for images in parts]
        else:
            self.task = task_named(task_name(phase)).for_generated(phase, recipe)
            stored = self.task.stored_images(recipe.data, spec) or []
            self._decoded = [Pool(*each) for each in stored]
            for images, targets in stored:
                self.fingerprint += images.fingerprint(targets.numpy().tobytes())
        self.is_generated = not self._decoded
        if self.is_generated:
            self._generator = Generator(phase, spec.width, recipe.seed, device)
        self.count = phase.world.images if self.is_generated else len(self._decoded[0])
        self._latest: tuple[int, Pool] | None = None

    def training(self, epoch: int) -> Pool:
        drawing = epoch // self._reuse if self.is_generated else 0
        if self._latest is None or self._latest[0] != drawing:
            self.release()
            self._latest = drawing, self._make(_TRAINING, self.count, drawing + 1)
        return self._latest[1]

    @cached_property
    def evaluation(self) -> Pool:
        return self._make(_EVALUATION, min(self.count, _MOST_WATCHED), 0)

    @property
    def labels(self) -> list[str]:
        """Of the user's training images."""
        assert self._data is not None
        return self._data.learned.labels

    def folds(self) -> Tensor:
        """A number for each of those, by which a part of them can be held out."""
        assert self._data is not None
        kinds = strata(self.labels, self._data.reading)
        return torch.from_numpy(fold_numbers(self._data.learned.items, kinds, _FOLDS, self._seeds))

    def release(self) -> None:
        self._latest = None

    def _make(self, split: int, count: int, drawing: int) -> Pool:
        if self._decoded:
            return self._decoded[split].on(self._device)
        seed = seed_from(*self._seeds, drawing)
        return Pool(*self._generator.draw(count, seed, self.task.drawn_targets))


class MixedPools(Pools):
    """The labelled images and then the unlabelled ones, whose targets each epoch guesses anew."""

    def __init__(
        self,
        recipe: Recipe,
        index: int,
        alone: Pools,
        unlabelled: Images,
        count: int,
        is_hidden: np.ndarray,
    ) -> None:
        """An epoch draws `count`. `is_hidden` marks the labelled images that it must not draw."""
        assert isinstance(alone.task, LabelTask)
        super().__init__(recipe, index, alone.spec, alone._data, alone._device, alone.task)
        self.count, self.unlabelled, self.is_hidden = count, unlabelled, is_hidden

    def _make(self, split: int, count: int, drawing: int) -> Pool:
        pool = self._decoded[split]
        if split == _TRAINING:
            assert isinstance(pool.pixels, Images)
            unknown = pool.targets.new_zeros(len(self.unlabelled), *pool.targets.shape[1:])
            pool = Pool(joined(pool.pixels, self.unlabelled), torch.cat([pool.targets, unknown]))
        return pool.on(self._device)
