"""Making rough class scores safe to take labels from."""

from collections.abc import Callable

import torch
from torch import Tensor

_SAMPLE = 16
_SAFETY = 4  # A lead is trusted when it is this many times the largest error seen.


def with_close_calls_checked(rough: Tensor, exact_rows: Callable[[Tensor], Tensor]) -> Tensor:
    """Score a sample exactly, to see how far off the rest may be, and then the close calls."""
    scores = rough.clone()
    best, second = rough.topk(2).values.unbind(1)
    # The sample may hold only copies of one image, with less error than bf16's own rounding.
    least_error = rough.abs().max() * torch.finfo(torch.bfloat16).eps / 2
    checked = torch.zeros(len(rough), dtype=torch.bool)
    rows = torch.arange(0, len(rough), max(1, len(rough) // _SAMPLE))
    while len(rows):
        scores[rows], checked[rows] = exact_rows(rows), True
        error = (scores - rough).abs().max().maximum(least_error)
        rows = ((best - second <= _SAFETY * error) & ~checked).nonzero()[:, 0]
    return scores
