import torch
from torch import nn

from neonate.training.frozen import reset_norms


def test_resetting_averages_the_batches_and_leaves_frozen_layers_alone():
    frozen, learning = nn.BatchNorm2d(1).eval(), nn.BatchNorm2d(1)
    batches = [torch.randn(50, 1, 4, 4) + shift for shift in (1, 2, 6)]
    reset_norms(nn.Sequential(frozen, learning), batches)
    assert (frozen.running_mean, learning.momentum) == (0, 0.1)
    assert abs(learning.running_mean - 3) < 0.1
