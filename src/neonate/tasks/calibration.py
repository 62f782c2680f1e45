"""Making probabilities mean what they say, and measuring whether they do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_BINS = 15
_PRIOR_SPREAD = 0.2  # Of the logarithm of a temperature. A few images should not move it far.


def fitted_temperature(usual: float, loss_at: Callable[[float], Tensor]) -> float:
    """The likeliest, given the `usual` one and the summed log loss of images not learned from."""
    logs = torch.linspace(-2, 3, 251)
    losses = torch.stack([loss_at(usual * each) for each in logs.exp().tolist()])
    return round(usual * float(logs[(losses + (logs / _PRIOR_SPREAD) ** 2 / 2).argmin()].exp()), 3)


class Reliability(NamedTuple):
    """For each range of probability that occurs."""

    claimed: np.ndarray
    observed: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, came_true: np.ndarray) -> Reliability:
        bins = np.ceil(probabilities * _BINS).astype(int)
        counts, *sums = (np.bincount(bins, each) for each in (None, probabilities, came_true))
        occurs = counts > 0
        claimed, observed = (each[occurs] / counts[occurs] for each in sums)
        return cls(claimed, observed, counts[occurs])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.claimed - self.observed), weights=self.counts))
