import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from helpers import QUICK, noise, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import neonate
from neonate.files import read_csv
from neonate.studies import compare
from neonate.studies.probes import attack
from neonate.studies.shape_bias import drawn_shape_bias, given_shape_bias
from neonate.studies.statistics import holm, paired_difference, verdict

SETTINGS = QUICK | {"epochs": 4}


@pytest.fixture
def started(monkeypatch):
    """The seeds of the runs that were really trained."""
    seeds, run_job = [], compare.run_job

    def noted(job, *arguments, **options):
        seeds.append(job.recipe.seed)
        return run_job(job, *arguments, **options)

    monkeypatch.setattr(compare, "run_job", noted)
    return seeds


def test_a_study_reports_and_reuses_only_what_matches(colours, started, monkeypatch, capsys):
    data = shutil.copytree(colours, Path("data"))

    def study(arms=("default",), seeds=1):
        started.clear()
        return neonate.compare(data, arms, seeds=seeds, out="study", settings=SETTINGS)

    study()
    result = study(["default", "default,label_smoothing=0.11"], seeds=2)
    assert started == [0, 1, 1]
    assert "label_smoothing  0.11" in capsys.readouterr().err
    assert "no clear difference" in str(result)
    first, second = read_csv(Path("study/results.csv"))
    assert float(first["accuracy"]) == np.mean([run.accuracy for run in result.arms[0].runs])
    assert float(second["difference"]) == pytest.approx(
        float(second["accuracy"]) - float(first["accuracy"])
    )
    assert float(first["flops_to_match"]) <= float(first["train_flops"])
    assert Path("study/report.html").read_text().count("image/svg") == 2

    study()
    assert started == []
    save(data / "train/red/0.png", noise(np.random.default_rng(9)))
    study()
    assert started == [0]
    monkeypatch.setattr(compare, "code_hash", lambda: "other code")
    study()
    assert started == [0]


def test_new_starting_weights_are_not_reused(colours, trained, started):
    start = shutil.copytree(trained, Path("start"))
    for _ in range(2):
        neonate.compare(colours, ["default,init=start,epochs=1"], seeds=1, out="study")
        changed = type(trained)(start)
        changed.save_weights({name: value * 2 for name, value in trained.weights().items()})
        changed.seal(changed.config)
    assert started == [0, 0]


def test_equal_flops_and_probe_columns(colours):
    arms = ["default,schedule.stages=[{}]", "default,schedule.stages=[{size=0.5}]"]
    result = neonate.compare(colours, arms, seeds=1, equal="flops", probe=True, settings=SETTINGS)
    full, small = result.arms
    assert small.cost["epoch"] > 3 * full.cost["epoch"]
    assert small.cost["flops"] == pytest.approx(full.cost["flops"], rel=0.02)
    row = read_csv(result.folder / "results.csv")[0]
    assert row["clean"] == row["accuracy"] and "pgd 4/255" in row


def test_equal_epochs(colours):
    result = neonate.compare(
        colours, ["default", "default,epochs=9"], seeds=1, equal="epochs", settings=SETTINGS
    )
    assert [arm.cost["epoch"] for arm in result.arms] == [4, 4]


def test_arms_scored_on_different_images_are_refused(colours):
    with pytest.raises(neonate.InputError, match="different images"):
        neonate.compare(
            colours / "train", ["default", "default,data.holdout=0.5"], settings=SETTINGS
        )


def test_a_wrong_arm_stops_the_study_before_any_run(colours, started):
    with pytest.raises(neonate.InputError, match="no model"):
        neonate.compare(colours, ["default", "default,model=nope"], settings=SETTINGS)
    assert started == []


@given(st.integers(2, 8), st.integers(0, 999))
def test_the_interval_and_verdict_are_the_paired_t_tests(count, seed):
    first, second = np.random.default_rng(seed).normal([[0], [1]], 1, (2, count))
    difference, test = paired_difference(second, first), stats.ttest_rel(second, first)
    assert difference.mean + difference.margin == pytest.approx(test.confidence_interval().high)
    assert difference.p_value == pytest.approx(test.pvalue)
    found = verdict(difference.mean, difference.p_value, 0)
    assert (found == "no clear difference") == (abs(difference.mean) < difference.margin)


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_any_two_arms_can_be_compared_and_pandas_takes_the_rows(colours):
    arms = {"short": {"epochs": 0.3}, "middle": "default,epochs=1", "long": {"recipe": "default"}}
    study = neonate.compare(colours, arms, seeds=2, settings=SETTINGS)
    scores = pandas.DataFrame(study.runs()).pivot(index="seed", columns="arm", values="accuracy")
    expected = (scores["long"] - scores["middle"]).mean()
    assert study.difference("long", "middle").mean == pytest.approx(expected)
    pairs = pandas.DataFrame(study.pairs()).set_index(["arm", "against"])
    assert len(pairs) == 3 and pairs.difference["long", "middle"] == pytest.approx(expected)
    assert list(pandas.DataFrame(study.records()).arm) == list(arms)


def test_shape_bias_counts_the_answers_that_name_either_cue(trained, colours):
    for name, tint in (
        ("red1-blue1", "red"),
        ("red2-blue1", "blue"),
        ("blue1-red4", "red"),
        ("red3-blue1", "green"),
        ("red1-red2", "red"),
        ("cat1-red1", "red"),
    ):
        save(Path(f"cues/{name[:3]}/{name}.png"), Image.open(colours / f"test/{tint}/0.png"))
    assert given_shape_bias(neonate.load(trained), Path("cues")) == (1, 3)


def test_drawn_conflicts_tell_outlines_from_colours(trained):
    classifier = neonate.load(trained)
    backbone = classifier.model.network.backbone
    backbone.forward = lambda images: ((images - 0.5).abs().amax(1) > 0.001).flatten(1).float()
    assert drawn_shape_bias(classifier).share > 0.99
    backbone.forward = lambda images: images.mean((2, 3))
    assert drawn_shape_bias(classifier).share < 0.3


def test_probe_measures_and_draws(trained, colours):
    result = neonate.probe(trained, colours, out="pictures")
    assert result["accuracy"]["clean"] == trained.accuracy == 1
    assert result["accuracy"]["grey 1"] < 0.7  # These classes are colours.
    assert result["intervals"]["clean"] == pytest.approx(trained.summary["accuracy_interval"])
    assert 0 < result["mean_corruption_error"] < 0.5
    assert [Path(path).stat().st_size > 0 for path in result["pictures"]] == [True, True]


@pytest.mark.parametrize("steps", [1, 10])
def test_an_attack_raises_the_loss_within_its_budget(steps):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(192, 3))
    images = torch.rand(20, 3, 8, 8)
    labels = model(images).argmax(1)
    attacked = attack(model, images, labels, 0.05, steps)
    assert (attacked - images).abs().max() <= 0.05 + 1e-6
    assert attacked.min() >= 0 and attacked.max() <= 1
    assert (model(attacked).argmax(1) == labels).float().mean() < 0.3
