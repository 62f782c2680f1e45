import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from neonate.tasks.classes import Classes
from neonate.training.check import verdict
from neonate.training.feed import Batch, mixed
from neonate.training.guessing import nearest, smoothed
from neonate.training.history import with_recall
from neonate.training.shares import shares_to_hold, with_shares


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


def test_a_class_that_swallows_another_gives_it_back():
    truth = torch.arange(900) % 3
    first = 2.0 * F.one_hot(truth) + 0.5 * torch.randn(900, 3)
    shares, drifted = shares_to_hold(first, truth[:30]), first + torch.tensor([2.0, 0, 0])
    assert (drifted.argmax(1) == truth).float().mean() < 0.7
    assert (with_shares(drifted, shares).argmax(1) == truth).float().mean() > 0.97


def test_a_pool_unlike_the_labels_keeps_its_own_shares():
    def held(*counts):
        scores = 3.0 * F.one_hot(torch.arange(3).repeat_interleave(torch.tensor(counts)), 3)
        return shares_to_hold(scores, torch.arange(3))

    assert not len(held(200, 50, 10)) and not len(held(100, 100, 0))
    assert held(170, 100, 100)[0] > 0.38


@given(st.floats(0, 0.5), st.floats(0, 0.9), st.integers(0, 99))
def test_the_loss_of_a_blend_is_the_blend_of_the_losses(share, softness, seed):
    torch.manual_seed(seed)
    task, outputs = Classes("abc", 0.2), torch.randn(1, 3).expand(2, 3)
    targets, answers = torch.randint(3, (2,)), softness * torch.randn(2, 3).softmax(1)

    def losses(batch):
        return with_recall(task.losses(outputs, batch.targets), outputs, batch.answers)

    batch = Batch(torch.rand(2, 3, 4, 4), targets, targets, answers)
    wanted = losses(batch).lerp(losses(batch).flip(0), share)
    assert torch.allclose(losses(mixed(batch, torch.full((2,), share), 0.2)), wanted, atol=1e-5)
