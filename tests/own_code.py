"""One plugin of each kind. Tests copy it into their folder."""

from pathlib import Path

import torch
from torch import nn

import neonate

Path("imported").touch()


def dim(images, gain):
    return images * gain + 0.01 * torch.rand(images.shape, device=images.device)


def tints(labels, side):
    return torch.rand(len(labels), 3, side, side) / 2 + torch.eye(3)[labels][..., None, None] / 2


def network():
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU())


class Doubled(neonate.Classes):
    def losses(self, outputs, targets):
        return 2 * super().losses(outputs, targets)
