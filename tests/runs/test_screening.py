import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate.devices import has_bf16
from neonate.runs import classifier
from neonate.runs.screening import with_close_calls_checked


def rows(scores, strangeness=0.5):
    return torch.cat([scores, torch.as_tensor(strangeness).expand(len(scores))[:, None]], 1)


@given(st.integers(1, 600), st.integers(2, 12), st.sampled_from([0, 1e-3, 0.03, 1, 30]))
def test_labels_and_flags_are_the_exact_ones_however_rough_the_scores(count, classes, noise):
    torch.manual_seed(0)
    exact = rows(torch.randn(count, classes), 2 * torch.rand(count))
    scores = with_close_calls_checked(exact + noise * torch.randn_like(exact), exact.__getitem__)
    assert torch.equal(scores[:, :-1].argmax(1), exact[:, :-1].argmax(1))
    assert torch.equal(scores[:, -1] <= 1, exact[:, -1] <= 1)


def test_few_are_scored_twice_when_the_error_is_small():
    torch.manual_seed(0)
    exact = rows(torch.randn(1000, 10))
    rough = exact + 1e-3 * torch.randn_like(exact)
    changed = (with_close_calls_checked(rough, exact.__getitem__) != rough).any(1)
    assert 0 < changed.sum() < 200


def test_copies_of_one_image_do_not_hide_the_error():
    exact = rows(torch.tensor([[1.0, 0.0]]).repeat(320, 1))
    rough = exact.clone()
    exact[7, :2], rough[7, :2] = torch.tensor([1.0, 1.004]), torch.tensor([1.004, 1.0])
    assert with_close_calls_checked(rough, exact.__getitem__)[7].argmax() == 1


def test_a_stream_holds_few_images_undecoded(trained):
    alive, most = weakref.WeakValueDictionary(), 0

    def frames():
        nonlocal most
        for number in range(1500):
            alive[number] = frame = np.zeros((8, 8, 3), np.uint8)
            most = max(most, len(alive))
            yield frame

    assert len(neonate.load(trained)(frames())) == 1500
    assert most < 600


@pytest.mark.skipif(not has_bf16(torch.device("cpu")), reason="needs a CPU with bf16")
def test_only_a_large_job_is_rough_and_its_labels_are_exact(trained, monkeypatch):
    side = neonate.load(trained).spec.width
    monkeypatch.setattr(classifier, "_CHUNK_PIXELS", 200 * side**2)
    rng = np.random.default_rng(0)
    tints = rng.integers(35, 55, (450, 1, 1, 3), np.uint8)  # Between the classes.
    images = rng.integers(0, 160, (450, 24, 24, 3), np.uint8) + tints
    usual = neonate.load(trained, device="cpu")
    exact = neonate.load(trained, device="cpu", exact=True).probabilities(images)
    large = usual.probabilities(images)
    assert (large.argmax(1) == exact.argmax(1)).all()
    assert 1e-5 < np.abs(large - exact).max() < 0.05
    np.testing.assert_allclose(usual.probabilities(images[:199]), exact[:199], atol=1e-5)
