from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neonate import Schedule, Stage, State
from neonate.development import ages
from neonate.recipe.loading import load_recipe
from neonate.training.optimizers import rate_at

shares = st.floats(0, 1)
stages = st.lists(
    st.builds(Stage, length=st.floats(0.1, 50), size=st.floats(0.1, 1), saturation=shares),
    min_size=1,
    max_size=5,
)


def by_epoch(name):
    recipe = load_recipe(name)
    (phase,) = recipe.phases
    states = [phase.schedule.at(epoch / phase.epochs) for epoch in range(int(phase.epochs))]
    return Counter((s.saturation, s.contrast, s.pixels(recipe.size)) for s in states)


def test_table_1():
    assert list(by_epoch("jaiswal-growing").items()) == [
        ((0.0, 0.5, 24), 5),
        ((0.33, 0.6, 26), 5),
        ((0.67, 0.8, 28), 10),
        ((0.9, 0.9, 32), 15),
        ((1.0, 1.0, 32), 315),
    ]


@pytest.mark.parametrize(
    ("block", "start", "fade"), [(0, 5, 2), (1, 10, 4), (2, 20, 6), (3, 35, 20)]
)
def test_table_1_transitions_are_uniform(block, start, fade):
    schedule = load_recipe("jaiswal-growing").phases[0].schedule
    for alpha in (0, 0.25, 0.5, 1):
        expected = [1] * block + [alpha] + [0] * (3 - block)
        assert schedule.at((start + alpha * fade) / 350).growth(4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "sizes", "epochs"),
    [
        ("jaiswal-cifar", [24, 26, 28, 30, 32], [2, 3, 5, 10, 330]),
        ("jaiswal-imagenet", [184, 194, 204, 214, 224], [2, 2, 2, 4, 90]),
    ],
)
def test_table_4(name, sizes, epochs):
    inputs = zip([0, 0.25, 0.5, 0.75, 1], [0.5, 0.6, 0.8, 0.9, 1], sizes, strict=True)
    assert list(by_epoch(name).items()) == list(zip(inputs, epochs, strict=True))


def test_the_papers_learning_rate_drops():
    optimizer = load_recipe("jaiswal-growing").phases[0].optimizer
    rates = [optimizer.lr * rate_at(optimizer, epoch / 350, 350) for epoch in (148, 149, 249, 250)]
    assert rates == pytest.approx([0.1, 0.01, 0.01, 0.001])


@pytest.mark.parametrize(
    ("months", "sigma", "sensitivity", "colour"),
    [
        (1, 9.754, 0.0002, 0.016),
        (4, 2.202, 0.0032, 0.054),
        (16, 1.039, 0.0606, 0.182),
        (64, 0.284, 0.5724, 0.568),
    ],
)
def test_vision_by_age(months, sigma, sensitivity, colour):
    assert round(ages.blur_sigma(months, 224), 3) == sigma
    assert round(ages.contrast_sensitivity(months), 4) == sensitivity
    assert round(ages.colour_weight(months), 3) == colour


@given(stages, shares, st.sampled_from([0.25, 8]))
def test_only_the_shares_of_the_lengths_count(stages, progress, factor):
    longer = [Stage(each.length * factor, each.size, each.saturation) for each in stages]
    assert Schedule(stages).at(progress) == Schedule(longer).at(progress)


@given(stages, shares)
def test_a_smooth_factor_has_no_jump(stages, progress):
    schedule = Schedule(stages, smooth=("saturation",))
    before, after = schedule.at(progress * (1 - 1e-7)), schedule.at(progress)
    assert before.saturation == pytest.approx(after.saturation, abs=1e-3)


@given(stages, shares)
def test_a_factor_that_is_off_stays_mature(stages, progress):
    state = Schedule(stages, off=("size", "saturation")).at(progress)
    assert state == State(stage=state.stage, settled=state.settled)


def test_random_order_keeps_the_rates_and_the_growth():
    schedule = load_recipe("jaiswal-growing", {"schedule.order": "random"}).phases[0].schedule
    states = [schedule.at(0.0, draw) for draw in np.arange(350) / 350]
    assert list(Counter(state.saturation for state in states).values()) == [5, 5, 10, 15, 315]
    assert {state.grown for state in states} == {0}


def test_replay_draws_from_the_stages_so_far():
    schedule = load_recipe("blur-replay").phases[0].schedule

    def blurs(progress):
        return Counter(schedule.at(progress, draw).blur for draw in np.arange(200) / 200)

    assert blurs(0) == {2: 200}
    assert blurs(0.1) == {2: 65, 1: 135}
    assert blurs(0.9) == {2: 13, 1: 27, 0: 160}
