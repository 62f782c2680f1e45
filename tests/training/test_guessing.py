import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from neonate.tasks.classes import Classes
from neonate.training.check import verdict
from neonate.training.guessing import nearest, smoothed


@given(st.integers(2, 1500), st.integers(0, 99))
def test_no_image_is_its_own_neighbour(count, seed):
    features = torch.randn(count, 4, generator=torch.Generator().manual_seed(seed))
    found = nearest(F.normalize(features), 10)
    assert found.shape == (count, min(10, count - 1))
    assert (found != torch.arange(count)[:, None]).all()


def test_neighbours_put_stray_guesses_right_and_keep_their_spread():
    truth = torch.arange(200) % 4
    outputs = F.one_hot(torch.where(torch.arange(200) < 20, (truth + 1) % 4, truth)).float()
    neighbours = nearest(F.normalize(F.one_hot(truth) + 0.1 * torch.randn(200, 4)), 10)
    found = smoothed(outputs, neighbours, torch.zeros(200, dtype=torch.bool))
    assert (found.argmax(1) == truth).all()
    assert torch.isclose(found.var(0).sum(), outputs.var(0).sum())


def test_only_a_clear_loss_is_harm():
    def fell_back(lost, gained):
        right = np.repeat([[1, 0], [0, 1], [1, 1]], [lost, gained, 40], axis=0)
        return verdict(Classes("ab"), *torch.tensor(right).float().split(1, 1))["fell_back"]

    assert fell_back(6, 0) and fell_back(12, 2)
    assert not any([fell_back(0, 0), fell_back(3, 0), fell_back(5, 2), fell_back(0, 9)])
