import pytest
import torch
from helpers import QUICK
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import neonate
from neonate.training.history import ANSWERS, VISITS, after_visit, with_recall
from neonate.training.loop import Trainer


@given(st.floats(0, 0.99))
def test_recall_is_cross_entropy_against_a_mixed_target(share):
    torch.manual_seed(0)
    outputs, labels, answers = torch.randn(5, 4), torch.arange(5) % 4, torch.randn(5, 4).softmax(1)
    losses = F.cross_entropy(outputs, labels, reduction="none")
    target = F.one_hot(labels).float().lerp(answers, share)
    expected = F.cross_entropy(outputs, target, reduction="none")
    torch.testing.assert_close(with_recall(losses, outputs, share * answers), expected)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=10))
def test_an_image_drawn_twice_gets_one_history(drawn):
    torch.manual_seed(0)
    new = after_visit(
        torch.zeros(5, 4), torch.tensor(drawn), torch.rand(len(drawn)), torch.rand(len(drawn), 2)
    )
    assert len(new.unique(dim=0)) == len(set(drawn))


@pytest.mark.parametrize("focus", [0.5, 1])
def test_each_image_recalls_its_own_class(focus, colours, monkeypatch):
    trainers, run = [], Trainer.run
    monkeypatch.setattr(
        Trainer, "run", lambda self, *rest: (trainers.append(self), run(self, *rest))
    )
    neonate.train(colours, epochs=16, settings=QUICK | {"recall": 0.3, "focus": focus})
    history = trainers[0].record.history[1].cpu()
    labels = trainers[0].plan.pools.training(0).targets.cpu()
    assert (history[:, VISITS] > 0).all()
    torch.testing.assert_close(history[:, ANSWERS].sum(1), torch.ones(len(labels)))
    assert (history[:, ANSWERS].argmax(1) == labels).float().mean() > 0.9


def test_too_much_to_recall_is_refused(colours, monkeypatch):
    monkeypatch.setattr("neonate.training.limits._MOST_RECALLED", 100)
    with pytest.raises(neonate.InputError, match='"recall": 0'):
        neonate.train(colours, settings=QUICK | {"recall": 0.3})
