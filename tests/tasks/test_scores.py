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
    task.calibrate(task.evidence(outputs[500:1000], labels[500:1000]))
    scores = task.scores(labels[1000:], task.answers(task.results(outputs[1000:])))
    assert scores["interval_coverage"] == pytest.approx(0.8, abs=0.08)
    assert scores["mae"] < scores["median_mae"]


@given(st.sampled_from([0.4, 1, 3]), st.integers(0, 99))
def test_enough_evidence_finds_the_true_temperature(temperature, seed):
    torch.manual_seed(seed)
    true = 2 * torch.randn(4000, 4)
    labels = ["abcd"[index] for index in torch.multinomial(true.softmax(1), 1)]
    task = Classes("abcd", smoothing=0.25)
    task.calibrate(task.evidence(true * temperature, labels))
    assert task.temperature == pytest.approx(temperature, rel=0.1)
    answers = task.answers(task.results(true * temperature))
    assert task.scores(labels, answers)["calibration_error"] < 0.04


@pytest.mark.parametrize(("right", "is_fitted"), [(40, False), (33, False), (15, True)])
def test_only_a_clearly_hard_check_moves_the_temperature_after_guesses(right, is_fitted):
    outputs = 2.5 * torch.eye(10)[[0] * 40]
    targets = (torch.arange(40) >= right).long()
    checked, unchecked = (Classes("abcdefghij", temperature=0.575) for _ in range(2))
    checked.allow_for_guesses((outputs, targets))
    unchecked.allow_for_guesses(None)
    assert unchecked.temperature > 0.575
    assert checked.temperature >= unchecked.temperature
    assert (checked.temperature > unchecked.temperature) == is_fitted


def test_calibration_error_by_hand():
    answers = [{"label": "a", "probability": share} for share in (0.9, 0.9, 0.9, 0.6)]
    error = Classes("ab").scores("aaba", answers)["calibration_error"]
    assert error == pytest.approx(3 / 4 * (0.9 - 2 / 3) + 1 / 4 * (1 - 0.6))


@pytest.mark.parametrize("values", [1.7e9 + np.arange(100.0), np.r_[[-1e9] * 4, 4:100]])
def test_neither_an_offset_nor_an_outlier_costs_precision(values):
    task = Number.for_labels([], values.astype(str), 0.0)
    steps = (task.targets([str(values[50])])[:, :1] - torch.arange(task.outputs)).clamp(0, 1)
    (answer,) = task.answers(task.results(steps.logit()))
    assert task.cells(answer)["value"] == pytest.approx(values[50], abs=0.01)
