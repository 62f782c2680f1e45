"""Heads: what turns a backbone's features into a task's outputs."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class HeadShape:
    kind: str  # The task's name, or "none" for a module that gives the outputs itself.
    features: tuple[int, ...]  # The shape of the backbone's output for one image.
    outputs: int  # For a head on feature maps, the side of its own map.
    hidden: tuple[int, ...] = ()
    dropout: float = 0.0
    flips: int = 1


class DenseHead(nn.Module):
    """Dense layers, ending in the outputs.

    With `flips` above 1 the last layer has a learned correction for each way an image can be
    flipped. Where a flip turns one class into another, the correction learns that.
    """

    def __init__(self, shape: HeadShape) -> None:
        super().__init__()
        features, outputs, flips = shape.features[0], shape.outputs, shape.flips
        self.hidden = nn.Sequential()
        for width in shape.hidden:
            layer = nn.Linear(features, width)
            nn.init.kaiming_normal_(layer.weight)
            self.hidden.extend([layer, nn.ReLU(), nn.Dropout(shape.dropout)])
            features = width
        self.scores = nn.Linear(features, outputs)
        nn.init.normal_(self.scores.weight, std=features**-0.5 if shape.hidden else 1 / features)
        nn.init.zeros_(self.scores.bias)
        self.by_flip = nn.Parameter(torch.zeros(flips * outputs, features)) if flips > 1 else None

    def forward(self, features: Tensor, flips: Tensor) -> Tensor:
        features = self.hidden(features)
        scores = self.scores(features)
        if self.by_flip is None:
            return scores
        corrections = F.linear(features, self.by_flip).unflatten(1, (-1, scores.shape[1]))
        return scores + corrections.gather(1, flips.view(-1, 1, 1).expand_as(scores[:, None]))[:, 0]


class NoHead(nn.Module):
    """For a module that gives the outputs itself."""

    def forward(self, scores: Tensor, flips: Tensor) -> Tensor:
        return scores
