import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neonate.tasks.classes import Classes
from neonate.tasks.number import Number


def test_the_interval_of_an_accuracy_is_wilsons():
    answers = [{"label": label, "probability": 0.9} for label in "a" * 81 + "b" * 182]
    scores = Classes("ab").scores(["a"] * 263, answers)
    assert scores["accuracy_interval"] == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998


@given(st.integers(0, 999), st.sampled_from([1e-3, 1, 1e6]))
def test_a_numbers_interval_holds_four_fifths_in_any_unit(seed, unit):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=2000)
    labels = (unit * np.exp(signal + rng.normal(0, 0.3, 2000))).astype(str)
    task = Number.for_labels([], labels[:500], 0.0)
    rungs = torch.tensor(np.log(np.array(task.rungs) / unit))
    outputs = (8 * (torch.tensor(signal)[:, None] - (rungs[1:] + rungs[:-1]) / 2)).float()
    task.calibrate(outputs[500:1000], labels[500:1000])
    scores = task.scores(labels[1000:], task.answers(task.results(outputs[1000:])))
    assert scores["interval_coverage"] == pytest.approx(0.8, abs=0.08)
    assert scores["mae"] < scores["median_mae"]
