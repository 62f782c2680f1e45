"""One epoch's batches. Every random choice is made at its start, from the seed and the epoch."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.data.augment import FLIP_COUNTS, Draws, augment, draw
from neonate.development.retina import resize
from neonate.development.schedule import State
from neonate.models.network import centre_crop
from neonate.recipe.settled import SettledRecipe
from neonate.training.history import DIFFICULTY, VISITS, recalled
from neonate.training.plan import Plan
from neonate.training.pools import seed_from
from neonate.training.sight import as_seen

_MOST_BLENDED = 0.5  # So that an image outweighs its partner, whose flip the head is not told of.


class Batch(NamedTuple):
    images: Tensor
    targets: Tensor
    flips: Tensor
    answers: Tensor  # Recalled from earlier visits, or guessed. Otherwise it has no columns.


class Lesson(NamedTuple):
    """What an epoch teaches, if that is not simply the labels. Each field has a row an image."""

    targets: Tensor
    weights: np.ndarray  # How often to draw it.
    answers: Tensor  # Probabilities that make up a part of its target. It may have no columns.


class Epoch:
    def __init__(
        self,
        recipe: SettledRecipe,
        plan: Plan,
        number: int,
        history: Tensor,
        lesson: Lesson | None = None,
    ) -> None:
        self._plan, self._size, self._margin = plan, recipe.input_size, recipe.margin
        self._pool, self._history = plan.pools.training(number), history
        self._guessed = lesson.answers.to(self._pool.targets.device) if lesson else None
        self._first_step = number * plan.steps_per_epoch
        phase, device = plan.phase, self._pool.targets.device
        rng = np.random.default_rng(seed_from(recipe.seed, plan.index, number, 0))

        weights = np.ones(len(self._pool))
        if lesson:
            self._pool = replace(self._pool, targets=lesson.targets.to(device))
            weights = lesson.weights
        elif phase.balance and (strata := plan.pools.strata) is not None:
            weights = np.bincount(strata)[strata] ** -phase.balance
        count = plan.steps_per_epoch * plan.batch_size
        visits = np.full(len(weights), number)
        if phase.focus < 1:
            difficulty, visits = history[:, [DIFFICULTY, VISITS]].cpu().numpy().T
            order = hardest(weights * (difficulty + 0.02), count, rng)
        else:
            order = in_proportion(weights, count, rng)

        ways = FLIP_COUNTS[phase.augment.flip]
        flips = rng.integers(ways, size=count)
        if phase.augment.alternate:
            first = np.random.default_rng(seed_from(recipe.seed)).integers(ways, size=len(weights))
            flips = (first + visits.astype(np.int64))[order] % ways
        columns = (order, flips, *draw(phase.augment, flips, recipe.margin, self._size, rng))
        columns += (_MOST_BLENDED * rng.random(count, np.float32) ** 1.5,)
        shape = plan.steps_per_epoch, plan.batch_size
        self._columns = [torch.from_numpy(each).to(device).unflatten(0, shape) for each in columns]

    def indices(self, position: int) -> Tensor:
        return self._columns[0][position]

    def plain_batches(self, count: int, state: State) -> Iterator[Tensor]:
        """Its first batches, with no augmentation."""
        for indices in self._columns[0][:count]:
            images = centre_crop(self._pool.take(indices)[0], self._size)
            yield resize(images, *self._size.times(state.size))

    def batch(self, position: int, state: State, share: slice = slice(None)) -> Batch:
        """The batch at `position`, or one rank's share of it, as the network is to see it."""
        indices, flips, *fields, blends = (column[position, share] for column in self._columns)
        images, targets = self._pool.take(indices)
        settings, size = self._plan.phase.augment, self._size
        if settings.after_resize:
            size = size.times(state.size)
            images = resize(images, *size.times(self._margin))
            state = replace(state, size=1.0)
        images = as_seen(augment(images, Draws(*fields), settings, size), state, self._plan.phase)
        if self._guessed is not None:
            batch = Batch(images, targets, flips, self._guessed[indices])
            smoothing, has_classes = self._plan.phase.label_smoothing, batch.answers.shape[1]
            return mixed(batch, blends, smoothing) if has_classes else batch
        answers = recalled(self._plan, self._history, indices, self._first_step + position)
        return Batch(images, targets, flips, answers)


def mixed(batch: Batch, shares: Tensor, smoothing: float) -> Batch:
    """Each image, and its class, with a share of its neighbour's.

    This mixup keeps a network from learning its wrong guesses by heart (Arazo et al. 2020).
    """
    images, targets, flips, answers = batch
    count = answers.shape[1]
    labels = F.one_hot(targets, count) * (1 - smoothing) + smoothing / count
    whole = answers + labels * (1 - answers.sum(1, keepdim=True))
    images = images.lerp(images.roll(1, 0), shares.view(-1, 1, 1, 1))
    return Batch(images, targets, flips, answers.lerp(whole.roll(1, 0), shares[:, None]))


def in_proportion(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` shuffled indices, each as often as its weight deserves, to within one."""
    shuffled = rng.permutation(len(weights))
    ends = weights[shuffled].cumsum()
    picks = ends.searchsorted((np.arange(count) + rng.random()) * (ends[-1] / count))
    return rng.permutation(shuffled[picks.clip(max=len(weights) - 1)])


def hardest(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` shuffled indices drawn by weight, without replacement while there are enough."""
    by_luck = np.argsort(rng.exponential(size=len(weights)) / weights, kind="stable")
    return rng.permutation(np.resize(by_luck, count))
