"""Making rough class scores safe to take labels from."""

from collections.abc import Callable

import torch
from torch import Tensor

_SAMPLE = 16
_SAFETY = 4  # A lead is trusted when it is this many times the largest error seen.


def with_close_calls_checked(rough: Tensor, exact_rows: Callable[[Tensor], Tensor]) -> Tensor:
    """Score a sample exactly, to see how far off the rest may be, and then the close calls.

    A row holds the classes' scores, and last the strangeness, which is compared with 1.
    """
    scores = rough.clone()
    best, second = rough[:, :-1].topk(2).values.unbind(1)
    # The sample may hold only copies of one image, with less error than bf16's own rounding.
    rounding = torch.finfo(torch.bfloat16).eps / 2
    least_error = rough[:, :-1].abs().max() * rounding
    checked = torch.zeros(len(rough), dtype=torch.bool)
    rows = torch.arange(0, len(rough), max(1, len(rough) // _SAMPLE))
    while len(rows):
        scores[rows], checked[rows] = exact_rows(rows), True
        errors = (scores - rough).abs()
        is_close = best - second <= _SAFETY * errors[:, :-1].max().maximum(least_error)
        drift = (errors[:, -1] / scores[:, -1].clamp(min=1)).max().clamp(min=rounding)
        is_close |= (rough[:, -1] - 1).abs() <= _SAFETY / 2 * drift
        rows = (is_close & ~checked).nonzero()[:, 0]
    return scores
