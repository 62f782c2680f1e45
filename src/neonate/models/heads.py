"""Heads: what turns a backbone's features into class scores or an edge map."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class ClassHead(nn.Module):
    """Dense layers, ending in one score a class.

    With `flips` above 1 the last layer has a learned correction for each way an image can be
    flipped. Where a flip turns one class into another, the correction learns that.
    """

    def __init__(
        self, features: int, outputs: int, hidden: Sequence[int], dropout: float, flips: int
    ) -> None:
        super().__init__()
        self.hidden = nn.Sequential()
        for width in hidden:
            layer = nn.Linear(features, width)
            nn.init.kaiming_normal_(layer.weight)
            self.hidden.extend([layer, nn.ReLU(), nn.Dropout(dropout)])
            features = width
        self.scores = nn.Linear(features, outputs)
        nn.init.normal_(self.scores.weight, std=features**-0.5 if hidden else 1 / features)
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
    """For a module that gives class scores itself."""

    def forward(self, scores: Tensor, flips: Tensor) -> Tensor:
        return scores


class EdgeDecoder(nn.Module):
    """Transposed convolutions from the feature maps up to one logit a pixel."""

    def __init__(self, channels: int, map_side: int, side: int) -> None:
        super().__init__()
        self.side = side
        self.layers = nn.Sequential()
        while map_side * 1.5 <= side:
            self.layers.extend([nn.ConvTranspose2d(channels, 32, 4, 2, 1), nn.ReLU()])
            channels, map_side = 32, map_side * 2
        self.layers.append(nn.Conv2d(channels, 1, 3, padding=1))

    def forward(self, maps: Tensor, flips: Tensor) -> Tensor:
        logits = self.layers(maps)
        if logits.shape[-1] == self.side:
            return logits
        return F.interpolate(logits, self.side, mode="bilinear")
