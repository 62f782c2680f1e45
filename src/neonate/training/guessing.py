"""Guessing the labels of unlabelled images, and choosing the guesses to learn from.

A guess is a row of the network's outputs, smoothed over the image's neighbours (Iscen et al. 2019)
and over earlier epochs (Laine and Aila 2017). So it needs no more of a task than `predict` does.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.data.augment import FLIP_COUNTS, Draws, augment, draw
from neonate.data.images import spread
from neonate.data.labels import strata
from neonate.development.retina import resize
from neonate.devices import autocast
from neonate.models.describing import describing
from neonate.models.network import Network
from neonate.recipe.schema import Augment
from neonate.recipe.settled import SettledRecipe
from neonate.tasks.base import LabelTask
from neonate.training.feed import Lesson
from neonate.training.frozen import BATCH_PIXELS
from neonate.training.plan import Plan
from neonate.training.pools import MixedPools
from neonate.training.shares import shares_to_hold, with_shares

MOST_ANCHORS = 2000  # Labelled images among the neighbours.
_NEIGHBOURS, _NEIGHBOURS_SHARE, _HOPS = 10, 0.75, 5
_NEWEST_SHARE = 0.5
_LABELLED_SHARE = 0.2  # Of an epoch's draws, at the least.
_SOFTNESS, _TEMPERATURE = 0.8, 0.45  # The share of a class's target that is its probabilities.
_SLACK = 0.15  # A guess must be among the surest of its kind, and nearly so among all.


class Guesses(NamedTuple):
    outputs: Tensor  # A row for each unlabelled image.
    # From before any guess was learned. Later features huddle by guess, the wrong ones too.
    first_features: Tensor
    shares: Tensor  # That the classes are held to. It may be empty.


@torch.no_grad()
def guess(
    network: Network, recipe: SettledRecipe, plan: Plan, step: int, earlier: Guesses | None
) -> Guesses:
    """At the start of an epoch, from plain images of the size that the network last saw."""
    pools = plan.pools
    assert isinstance(pools, MixedPools)
    labelled, count = len(pools.labels), len(pools.unlabelled)
    anchors = spread(labelled, MOST_ANCHORS)
    outputs, features = _looked_at(
        network, recipe, plan, step, np.concatenate([anchors, labelled + np.arange(count)])
    )
    first = earlier.first_features.to(features.device) if earlier else features.half()
    with autocast(features.device, recipe.precision):
        neighbours = nearest(torch.cat([features, first.float()], 1), _NEIGHBOURS)
    is_anchor = np.pad(~pools.is_hidden[anchors], (0, count))
    outputs = smoothed(outputs, neighbours, torch.from_numpy(is_anchor).to(outputs.device))
    newest = outputs[len(anchors) :].cpu()
    if earlier:
        newest, shares = earlier.outputs.lerp(newest, _NEWEST_SHARE), earlier.shares
    elif isinstance(task := plan.task, LabelTask) and task.picks_largest:
        shares = shares_to_hold(newest, task.targets(pools.labels))
    else:
        shares = torch.empty(0)
    return Guesses(with_shares(newest, shares), first.cpu(), shares)


def lesson_from(guesses: Guesses, plan: Plan, step: int) -> Lesson:
    """The labels and the surest guesses. Each kind is drawn as often as with the labels alone."""
    pools, task = plan.pools, plan.task
    assert isinstance(pools, MixedPools) and isinstance(task, LabelTask) and plan.trust
    results = task.results(guesses.outputs)
    labels = [*pools.labels, *map(task.as_label, task.answers(results))]
    kinds = np.unique(strata(labels, task.reads), return_inverse=True)[1]
    known, guessed = np.split(kinds, [len(pools.labels)])
    share = float(np.interp(step / plan.steps, (0, 1), plan.trust))
    doubt = task.uncertainty(guesses.outputs).numpy()
    is_sure = _among_least(doubt, guessed, share)
    if task.can_be_balanced:  # A class that the pool lacks gets guesses too, but only weak ones.
        is_sure &= doubt <= np.quantile(doubt, min(1, share + _SLACK))

    is_taught = ~pools.is_hidden
    gain = max(1.0, _LABELLED_SHARE / (1 - _LABELLED_SHARE) * len(guessed) / is_taught.sum())
    weights = np.concatenate([gain * is_taught, is_sure])
    counts = np.bincount(known, is_taught, kinds.max() + 1)
    wanted = (counts > 0) * counts ** (1 - plan.phase.balance * task.can_be_balanced)
    weights *= (wanted / np.bincount(kinds, weights).clip(min=1))[kinds]
    soft = _SOFTNESS * (guesses.outputs / _TEMPERATURE).softmax(1)
    soft = soft if task.picks_largest else soft[:, :0]
    return Lesson(task.targets(labels), weights, F.pad(soft, (0, 0, len(pools.labels), 0)))


def nearest(features: Tensor, count: int) -> Tensor:
    """For each row, the indices of the others that are most like it."""
    parts, count = [], min(count, len(features) - 1)
    for number, rows in enumerate(features.split(1024)):
        likeness = rows @ features.T
        likeness.diagonal(1024 * number).fill_(-torch.inf)
        parts.append(likeness.topk(count).indices)
    return torch.cat(parts)


def smoothed(outputs: Tensor, neighbours: Tensor, is_anchor: Tensor) -> Tensor:
    """Each row drawn toward its neighbours' rows, which the anchors' are not."""
    pull, rows = _NEIGHBOURS_SHARE * ~is_anchor[:, None], outputs
    for _ in range(_HOPS):
        rows = outputs.lerp(F.embedding_bag(neighbours, rows, mode="mean"), pull)
    # Averaging shrinks them, which would pull every number to the middle and lose rare tags.
    free, centre = rows[~is_anchor], rows[~is_anchor].mean(0)
    before, after = (each.var(0, correction=0).sum() for each in (outputs[~is_anchor], free))
    return centre + (rows - centre) * (before / after.clamp(min=1e-12)).sqrt()


def _among_least(values: np.ndarray, kinds: np.ndarray, share: float) -> np.ndarray:
    """A mask of that share of each kind which has the least values."""
    order, counts = np.lexsort((values, kinds)), np.bincount(kinds)
    places = np.empty(len(values))
    places[order] = np.arange(len(values)) - (counts.cumsum() - counts)[kinds[order]]
    return places + 0.5 < share * counts[kinds]


def _looked_at(
    network: Network, recipe: SettledRecipe, plan: Plan, step: int, indices: np.ndarray
) -> tuple[Tensor, Tensor]:
    """The outputs and standardised features of these images. Each epoch has another flip."""
    pool, full = plan.pools.training(0), recipe.input_size
    size, device = full.times(plan.states[step - 1].size) if step else full, pool.targets.device
    settings = Augment(flip=plan.phase.augment.flip, intact=1)
    flip = np.array([step // plan.steps_per_epoch % FLIP_COUNTS[settings.flip]])
    fields = (flip, *draw(settings, flip, recipe.margin, full, np.random.default_rng(0)))
    outputs, features = [], []
    network.eval()
    for part in torch.from_numpy(indices).split(max(1, BATCH_PIXELS // full.area)):
        flips, *draws = (torch.from_numpy(x.repeat(len(part), 0)).to(device) for x in fields)
        images = resize(augment(pool.take(part)[0], Draws(*draws), settings, full), *size)
        backbone = network.backbone
        with describing(backbone, backbone) as parts, autocast(device, recipe.precision):
            outputs.append(network(images, flips))
        features.append(torch.cat([each for each in parts if len(each) == len(part)], 1))
    rows = torch.cat(features)
    return torch.cat(outputs), F.normalize((rows - rows.mean(0)) / (rows.std(0) + 1e-3))
