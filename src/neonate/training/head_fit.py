"""A last layer fitted to frozen features: a regression under the task's own loss."""

from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.data.images import spread
from neonate.tasks.base import Task

_PENALTIES = (10, 1, 0.1, 1e-2, 1e-3, 1e-4)  # On the squared weights, beside the mean loss.
_GAINS = tuple(1.5**power for power in range(11))
_MOST_SEARCHED = 4000


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor

    def __call__(self, features: Tensor) -> Tensor:
        return F.linear(features, *self)


class Fit(NamedTuple):
    layer: Linear
    searched: Tensor  # The images on which the penalty was chosen...
    outputs: Tensor  # ...and theirs, each from a fit that left its fold out.


def fit_linear(task: Task, features: Tensor, targets: Tensor, folds: Tensor) -> Fit:
    """`folds` numbers the parts that choose the penalty by cross-validation."""
    mean, scale = features.mean(0), features.std(0, correction=0).mean().clamp(min=1e-6)
    plain = (features - mean) / scale
    searched = torch.from_numpy(spread(len(plain), _MOST_SEARCHED))
    x, y, folds = plain[searched], targets[searched], folds[searched]
    zero = Linear(torch.zeros(task.outputs, x.shape[1]), torch.zeros(task.outputs))
    outputs = torch.zeros(len(_PENALTIES), len(x), task.outputs)
    for fold in folds.unique() if folds.any() else ():
        layer, is_held = zero, folds == fold
        for index, penalty in enumerate(_PENALTIES):  # Each starts from the one before.
            layer = _minimised(task, x[~is_held], y[~is_held], penalty, layer, 40)
            outputs[index, is_held] = layer(x[is_held])
    # A strong penalty often ranks best and is only too modest, which a gain puts right.
    best, gain = min(
        product(range(len(_PENALTIES)), _GAINS),
        key=lambda pair: float(task.losses(outputs[pair[0]] * pair[1], y).mean()),
    )
    weight, bias = _minimised(task, plain, targets, _PENALTIES[best], zero, 200)
    layer = Linear(gain * weight / scale, gain * (bias - weight @ mean / scale))
    return Fit(layer, searched, gain * outputs[best])


@torch.enable_grad()
def _minimised(
    task: Task, x: Tensor, y: Tensor, penalty: float, start: Linear, steps: int
) -> Linear:
    layer = Linear(*(each.clone().requires_grad_() for each in start))
    search = torch.optim.LBFGS(
        layer, max_iter=steps, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        search.zero_grad()
        total = task.losses(layer(x), y).mean() + penalty / 2 * layer.weight.square().sum()
        total.backward()
        return total

    search.step(loss)
    return Linear(*(each.detach() for each in layer))
