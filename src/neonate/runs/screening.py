"""Making rough class scores safe to take labels from."""

from collections.abc import Callable

import torch
from torch import Tensor

_ALWAYS_CHECKED = 16
_SAFETY = 4  # A lead is trusted when it is this many times the largest error seen.


def with_close_calls_checked(rough: Tensor, exact_rows: Callable[[Tensor], Tensor]) -> Tensor:
    """Score the closest calls again, exactly. That also shows how far the rest can be trusted."""
    scores = rough.clone()
    best, second = rough.topk(2).values.unbind(1)
    leads, closest_first = (best - second).sort()
    checked, doubtful = 0, min(_ALWAYS_CHECKED, len(rough))
    while checked < doubtful:
        rows = closest_first[checked:doubtful]
        scores[rows] = exact_rows(rows)
        error = (scores - rough).abs().max()
        checked, doubtful = doubtful, int(torch.count_nonzero(leads <= _SAFETY * error))
    return scores
