"""A task gives the loop a loss and a score."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional as F


class Task(Protocol):
    metric: str

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """One loss an image."""

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """(images, any): counts that add up over images."""

    def score(self, mean_tallies: Sequence[float]) -> float:
        """The metric, from 0 to 1."""


class Classes:
    """One or more labels an image, each with its own softmax. Accuracy is the first label's."""

    metric = "accuracy"

    def __init__(self, counts: Sequence[int], weights: Sequence[float], smoothing: float) -> None:
        self.counts, self.weights, self.smoothing = list(counts), list(weights), smoothing

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        parts = zip(outputs.split(self.counts, 1), targets.unbind(1), self.weights, strict=True)
        return torch.stack(
            [
                weight
                * F.cross_entropy(part, labels, reduction="none", label_smoothing=self.smoothing)
                for part, labels, weight in parts
            ]
        ).sum(0)

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Whether each image is right, and how far it is from being learned (0 to 1)."""
        scores, labels = outputs[:, : self.counts[0]], targets[:, :1]
        best_possible = 1 - self.smoothing * (1 - 1 / self.counts[0])
        difficulty = (1 - scores.softmax(1).gather(1, labels) / best_possible).clamp(min=0)
        return torch.cat([scores.argmax(1, keepdim=True) == labels, difficulty], 1)

    def score(self, mean_tallies: Sequence[float]) -> float:
        return mean_tallies[0]


class Edges:
    """A boundary F-score at a fixed threshold, forgiving an edge that is one pixel off."""

    metric = "f_score"
    threshold = 0.3

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        losses = F.binary_cross_entropy_with_logits(outputs, targets.float(), reduction="none")
        return losses.mean((1, 2, 3))

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        found, true = (outputs.sigmoid() > self.threshold).float(), targets.float()
        near_true, near_found = F.max_pool2d(true, 3, 1, 1), F.max_pool2d(found, 3, 1, 1)
        return torch.cat([found * near_true, found, true * near_found, true], 1).sum((2, 3))

    def score(self, mean_tallies: Sequence[float]) -> float:
        right, found, recalled, true = mean_tallies
        if not right or not recalled:
            return 0.0
        return 2 / (found / right + true / recalled)
