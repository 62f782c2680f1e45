from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, interrupted_after, noise, same_weights, save, write_classes
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate.data.items import Item
from neonate.data.splits import fold_numbers
from neonate.files import read_csv
from neonate.recipe.loading import load_recipe
from neonate.report.scores import score_lines


@given(st.lists(st.integers(1, 40), min_size=2, max_size=4), st.integers(2, 6), st.integers(0, 99))
def test_folds_are_even_in_all_and_in_each_class(counts, folds, seed):
    labels = [str(label) for label, count in enumerate(counts) for _ in range(count)]
    items = [Item("", Path(), x, hash=f"f{n}", pixel_hash=f"p{n}") for n, x in enumerate(labels)]
    numbers = fold_numbers(items, labels, folds, seed)
    for label in set(labels):
        assert np.ptp(np.bincount(numbers[np.array(labels) == label], minlength=folds)) <= 1


def test_no_image_is_scored_by_a_model_that_saw_its_group():
    rng = np.random.default_rng(0)  # Each patient has a tint, which says nothing about the label.
    for patient in range(24):
        tint = rng.integers(0, 95, 3, np.uint8)
        for visit in range(2):
            save(Path(f"data/{patient % 2}/p{patient}-{visit}.png"), noise(rng) + tint)
    run = neonate.train("data", folds=3, group_pattern=r"p\d+", epochs=3, settings=QUICK)
    scored, answers = Counter(), {}
    for fold in (run / "folds").iterdir():
        rows = read_csv(fold / "images.csv")
        kept, held = (
            {row["group"] for row in rows if row["split"] == x} for x in ("train", "eval")
        )
        assert not kept & held
        scored.update(held)
        answers |= {row["path"]: row["prediction"] for row in rows if row["split"] == "eval"}
    assert len(scored) == 24 and set(scored.values()) == {1}
    rows = read_csv(run / "images.csv")
    assert {row["path"]: row["prediction"] for row in rows if row["split"] == "train"} == answers
    assert run.accuracy == np.mean([row["label"] == row["prediction"] for row in rows])
    with pytest.raises(neonate.InputError, match="No image is left to score"):
        neonate.evaluate(run, "data")


def test_folds_resume_and_leave_a_test_split_alone(colours):
    options = {"folds": 2, "epochs": 3, "settings": {"network.width": 0.125}, "device": "cpu"}
    whole = neonate.train(colours, **options)
    assert (whole.summary["eval_images"], neonate.evaluate(whole, colours)["eval_images"]) == (
        36,
        18,
    )
    with interrupted_after(1):
        neonate.train(colours, out="run", **options)
    resumed = neonate.train(colours, out="run", resume=True, device="cpu")
    assert same_weights(resumed, whole) and resumed.config == whole.config | {
        "checksums": resumed.config["checksums"],
        "checksum": resumed.config["checksum"],
    }


def test_a_small_set_is_told_of_folds():
    run = neonate.train(write_classes(Path("data"), 10), epochs=1, settings=QUICK)
    assert "--folds 5" in " ".join(score_lines(run.summary))
    with pytest.raises(neonate.InputError, match="only 30 distinct images"):
        neonate.train("data", folds=31, settings=QUICK)


def test_the_saved_recipe_repeats_each_folds_own_settings(colours):
    first = neonate.train(colours, folds=2, epochs=1, settings={"network.width": 0.125})
    again = neonate.train(colours, recipe=first / "recipe.toml")
    sizes = [
        load_recipe(run / name).phases[0].batch_size
        for run in (first, again)
        for name in ("recipe.toml", "folds/1/recipe.toml")
    ]
    assert sizes == [32, 18, 32, 18]
