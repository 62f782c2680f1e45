"""Whether guesses did harm, judged on labelled images that were kept from the network."""

from typing import Any

import numpy as np
from torch import Tensor

from neonate.tasks.base import Task

_RESAMPLES, _SURE = 2000, 0.99


def verdict(task: Task, alone: Tensor, with_guesses: Tensor) -> dict[str, Any]:
    """From the images' tallies. So few differ by chance, which resampling them allows for."""

    def scores(indices: np.ndarray | slice) -> list[float]:
        return [task.score(each[indices].mean(0).tolist()) for each in (alone, with_guesses)]

    samples = np.random.default_rng(0).integers(len(alone), size=(_RESAMPLES, len(alone)))
    gains = np.diff(list(map(scores, samples))) * (1 if task.metric.is_share else -1)
    before, after = scores(slice(None))
    return {
        "images": len(alone),
        "labels_alone": before,
        "with_guesses": after,
        "fell_back": bool((gains < 0).mean() >= _SURE),
    }
