"""What training remembers of each image, for the `focus` and `recall` settings.

A history has a row an image: its difficulty, its visits, and with `recall` the network's recent
answers for it, as a probability a class.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.training.plan import Plan

DIFFICULTY, VISITS, ANSWERS = 0, 1, slice(2, None)
_UNSEEN = 1e6  # The difficulty of an image not yet tried: it goes before all others.
_NEWEST_SHARE = 0.7


def blank_history(plan: Plan) -> Tensor:
    classes = plan.head.outputs if plan.phase.recall else 0
    row = torch.cat([torch.tensor([_UNSEEN, 0.0]), torch.ones(classes) / classes])
    return row.repeat(plan.pools.count, 1)


def recalled(plan: Plan, history: Tensor, indices: Tensor, step: int) -> Tensor:
    """These images' answers, scaled to their share of the target. Early ones are worth little."""
    return history[indices, ANSWERS] * (plan.phase.recall * min(1, 2 * step / plan.steps))


def with_recall(losses: Tensor, outputs: Tensor, answers: Tensor) -> Tensor:
    """Each image's loss, with its recalled answers mixed into the target."""
    return losses * (1 - answers.sum(1)) + F.cross_entropy(outputs, answers, reduction="none")


def after_visit(history: Tensor, indices: Tensor, difficulty: Tensor, answers: Tensor) -> Tensor:
    """These images' new history."""
    # An image drawn twice gets one value, so that the order of parallel writes cannot matter.
    first = (indices[:, None] == indices).byte().argmax(1)
    new = history[indices]
    new[:, DIFFICULTY] = difficulty[first]
    new[:, VISITS] += 1
    new[:, ANSWERS].lerp_(answers[first], _NEWEST_SHARE)
    return new
