"""The folders beside this file were saved by the release of format 1. Never make them again."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from helpers import write_classes

import neonate
from neonate.files import read_csv

FINISHED, UNFINISHED, DEFAULT = (
    Path(__file__).parent / f"format1{end}" for end in ("", "-unfinished", "-default")
)


@pytest.fixture
def numbered():
    """The data of the unfinished run and of the default one."""
    return write_classes(Path("data"), 10, seed=3, names=["9", "10", "11"], suffix="bmp")


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def test_a_finished_run_opens_whole():
    data = write_classes(Path("data"), 4, seed=5)
    expected = json.loads((FINISHED / "probabilities.json").read_text())
    np.testing.assert_allclose(neonate.load(FINISHED).probabilities(data), expected, atol=1e-4)
    assert neonate.evaluate(FINISHED, data)["accuracy"] == 1
    assert neonate.probe(FINISHED, data, out="pictures")["accuracy"]["clean"] == 1
    assert neonate.train(data, recipe=FINISHED / "recipe.toml", init=FINISHED, epochs=1).is_finished


def test_a_recipe_settles_to_the_same_values_weights_and_split(numbered):
    run = neonate.train(numbered, recipe=DEFAULT / "recipe.toml")
    old, new = (tomllib.loads((each / "recipe.toml").read_text()) for each in (DEFAULT, run))
    assert holds(new, old | {"init": "developmental-1"})
    config = json.loads((DEFAULT / "config.json").read_text())
    assert run.config["init_hash"] == config["init_hash"]
    assert run.config["classes"] == config["classes"] == ["10", "11", "9"]
    before, now = (
        [(row["hash"], row["split"]) for row in read_csv(each / "images.csv")]
        for each in (DEFAULT, run)
    )
    assert now == before


def test_an_unfinished_run_ends_as_it_would_have(numbered):
    out = shutil.copytree(UNFINISHED, "run", ignore=shutil.ignore_patterns("probabilities.json"))
    run = neonate.train(numbered, out=out, resume=True, device="cpu")
    found = neonate.load(run).probabilities(
        [numbered / name / "0.bmp" for name in ("9", "10", "11")]
    )
    expected = json.loads((UNFINISHED / "probabilities.json").read_text())
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_damage_is_noticed_without_checksums():
    run, data = shutil.copytree(FINISHED, Path("run")), write_classes(Path("data"), 2, seed=5)
    lines = (run / "images.csv").read_text().splitlines()
    (run / "images.csv").write_text("\n".join(lines[:1] + lines[3:]))
    with pytest.raises(neonate.InputError, match=r"images\.csv' was edited"):
        neonate.evaluate(run, data)
