import csv
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUICK, TINTS, interrupted_after, noise, photo, same_weights, save, write_classes

import neonate
from neonate.errors import InputError
from neonate.pipeline.folds import plan_with_folds
from neonate.pipeline.inputs import Inputs
from neonate.recipe.loading import load_recipe
from neonate.training import loop

SHORT = QUICK | {"size": 16, "epochs": 6, "unlabelled.views": 380, "monitor": "off"}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("pool"), 10, seed=2)


@pytest.fixture(scope="module")
def learned(colours, pool, tmp_path_factory):
    return train(colours, unlabelled=pool, out=tmp_path_factory.mktemp("runs") / "run")


def train(data, settings=None, **options):
    return neonate.train(data, settings=SHORT | (settings or {}), device="cpu", **options)


def planned(data, unlabelled=None, **settings):
    recipe = load_recipe("default", SHORT | {k.replace("__", "."): v for k, v in settings.items()})
    return plan_with_folds(recipe, Inputs(data, None, unlabelled), torch.device("cpu"))


def names_in_pool(job):
    return {Path(item.path).name for item in job.unlabelled.images.items}


def table_of(rows, header=("path", "label")):
    with open("labels.csv", "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return "labels.csv"


def test_a_run_learns_in_three_phases_and_lists_its_pool(learned, colours, pool):
    summary = learned.summary
    assert (summary["accuracy"], summary["train_images"], summary["unlabelled_images"]) == (
        1,
        36,
        30,
    )
    assert summary["unlabelled_check"]["images"] == 6
    phases = dict.fromkeys(row["phase"] for row in learned.table("metrics.csv"))
    assert list(phases) == ["labels alone", "guesses", "train"]
    rows = [row for row in learned.table("images.csv") if row["split"] == "unlabelled"]
    assert [row["label"] for row in rows] == [""] * 30
    assert "also learned from 30 of the 30" in (learned / "report.html").read_text()
    assert neonate.evaluate(learned, colours)["accuracy"] == 1
    with pytest.raises(InputError, match="No image is left to score"):
        neonate.evaluate(learned, pool)


def test_the_pool_can_still_be_suggested_for_labelling(learned, colours, pool):
    later = train(colours, {"init": str(learned), "epochs": 1})
    for run in (learned, later):
        chosen = neonate.suggest(run, pool, colours, count=50, csv="next.csv", with_labelled=True)
        assert {each.path for each in chosen} == set(map(str, pool.rglob("*.png")))
        assert len(Path("next.csv").read_text().splitlines()) == 1 + 30 + 36 + 18
        Path("next.csv").unlink()


def test_hidden_labels_decide_nothing(learned, colours, pool):
    with zipfile.ZipFile("pool.zip", "w") as archive:
        for number, path in enumerate(sorted(pool.rglob("*.png"), key=lambda path: path.name)):
            archive.write(path, f"wrong{number % 2}/{number}.png")
    assert same_weights(train(colours, unlabeled="pool.zip"), learned)


@pytest.mark.parametrize("steps", [3, 10, 34, 41])
def test_resuming_repeats_an_unbroken_run(steps, learned, colours, pool):
    with interrupted_after(steps):
        train(colours, unlabelled=pool, out="run")
    with pytest.raises(InputError, match="the data changed"):
        train(colours, out="run", resume=True)
    assert same_weights(train(colours, unlabelled=pool, out="run", resume=True), learned)


def test_wrong_guesses_are_noticed_and_leave_the_run_with_labels_alone(colours, pool, monkeypatch):
    honest = loop.lesson_from

    def misleading(*arguments):
        lesson = honest(*arguments)
        return lesson._replace(targets=(lesson.targets + 1) % 3, answers=lesson.answers.roll(1, 1))

    monkeypatch.setattr(loop, "lesson_from", misleading)
    settings = {"init": "developmental", "network.width": 1, "unlabelled.views": 1400}
    with interrupted_after(55):
        train(colours, settings, unlabelled=pool, out="run")
    run = train(colours, settings, unlabelled=pool, out="run", resume=True)
    assert run.summary["unlabelled_check"]["fell_back"]
    assert "did harm" in (run / "report.html").read_text()
    assert same_weights(run, train(colours, settings))


def test_scored_images_and_their_copies_stay_out_of_the_pool():
    for number in range(40):
        split = "train" if number < 12 else "test" if number < 20 else "../pool"
        save(Path(f"data/{split}/{number % 2}/{number}.png"), photo(number))
    save(Path("pool/resaved.jpg"), photo(12).resize((80, 80)), quality=80)
    save(Path("pool/mirrored.png"), np.asarray(photo(13))[:, ::-1])
    shutil.copy("data/train/0/0.png", "pool/labelled.png")
    job = planned("data", ["pool", "data"])
    assert names_in_pool(job) == {f"{number}.png" for number in range(20, 40)}
    assert (job.unlabelled.left_out, len(job.data.evaluation.images)) == (10, 8)


def patients(root, numbers):
    rng = np.random.default_rng(numbers[0])
    for patient in numbers:
        for name in ("a", "b"):
            save(Path(root, name, f"p{patient}_{name}.png"), noise(rng))


@pytest.mark.parametrize("folds", [None, 2])
def test_scored_groups_stay_out_of_the_pool(folds):
    patients("data", range(1, 9))
    patients("pool", range(12))
    save(Path("pool/nameless.png"), noise(np.random.default_rng(99)))
    job = planned("data", "pool", data__group_pattern=r"p\d+", data__folds=folds)
    for each in job.folds or [job]:
        scored = {item.group for item in each.data.evaluation.images.items}
        in_pool = {item.group for item in each.unlabelled.images.items}
        assert scored and in_pool == {f"p{number}" for number in range(12)} - scored


def test_a_pool_whose_groups_are_unknown_is_refused(pool):
    patients("data", range(8))
    with pytest.raises(InputError, match="could be of a scored group"):
        planned("data", pool, data__group_pattern=r"p(\d)_")
    job = planned("data", pool, data__group_pattern=r"p(\d)_", unlabelled__new_groups=True)
    assert len(job.unlabelled.images) == 30


def test_rows_with_no_label_are_a_pool():
    paths = sorted(write_classes(Path("data"), 12).rglob("*.png"))
    rows = [[x, x.parent.name * (int(x.stem) < 8), f"g{n // 2}"] for n, x in enumerate(paths)]
    table = table_of(rows, ("path", "label", "patient"))
    job = planned(table, data__group_column="patient")
    scored = {item.group for item in job.data.evaluation.images.items}
    assert len(job.unlabelled.images) == sum(not x and group not in scored for _, x, group in rows)
    assert not job.data.evaluation.skipped
    assert len(planned(table, unlabelled__views=0).data.evaluation.skipped) == 12


def test_a_few_gaps_in_a_table_are_no_pool_unless_asked():
    paths = sorted(write_classes(Path("data"), 12).rglob("*.png"))
    table = table_of([x, x.parent.name * (x.stem != "0")] for x in paths)
    assert planned(table).unlabelled is None
    assert len(planned(table, table).unlabelled.images) == 3


def test_rest_is_what_per_class_leaves_out(colours):
    job = planned(colours, "rest", data__per_class=4)
    paths = {item.path for each in (job.data.train, job.unlabelled.images) for item in each.items}
    assert len(job.unlabelled.images) == 24
    assert paths == set(map(str, (colours / "train").rglob("*.png")))


def test_rest_of_images_in_memory_is_whole():
    pixels = np.random.default_rng(0).integers(0, 255, (30, 16, 16, 3), dtype=np.uint8)
    inputs = Inputs((pixels[:20], [0, 1] * 10), (pixels[20:], [0, 1] * 5), "rest")
    recipe = load_recipe("default", SHORT | {"data.per_class": 4})
    assert len(plan_with_folds(recipe, inputs, torch.device("cpu")).unlabelled.images) == 12


def test_what_the_user_fixed_holds_while_guessing(colours, pool):
    job = planned(colours, pool, unlabelled__views=50_000, schedule__stages=[{"frozen": 2}])
    assert {plan.batch_size for plan in job.plans} == {12}
    assert {state.frozen for plan in job.plans for state in plan.states} == {2}


def test_two_labels_a_class_are_too_few_to_check(colours, capsys):
    assert planned(colours, "rest", data__per_class=2).plans[0].check is None
    assert "cannot be checked" in capsys.readouterr().err


def test_the_budget_bounds_what_is_read(colours):
    arrays = np.random.default_rng(0).integers(0, 255, (3000, 8, 8, 3), dtype=np.uint8)
    job = planned(colours, arrays)
    assert (job.unlabelled.offered, len(job.unlabelled.images)) == (3000, 1000)


@pytest.mark.parametrize(
    ("given", "message"),
    [("rest", "leaves out"), ("nowhere", "no file or folder"), ("labels.csv", "is a table")],
)
def test_a_pool_that_is_none_is_refused(given, message, colours):
    table_of([])
    with pytest.raises(InputError, match=message):
        planned(colours, given)
    with pytest.raises(InputError, match="No unlabelled image is left"):
        planned(colours, colours)


@pytest.mark.parametrize("task", ["tags", "number"])
def test_tags_and_numbers_are_guessed_too(task, pool):
    paths = sorted(write_classes(Path("data"), 20).rglob("*.png"))
    labels = dict(zip(TINTS, ["x", "x|y", "y"] if task == "tags" else [1, 2, 4], strict=True))
    table = table_of([x, labels[x.parent.name]] for x in paths)
    settings = {"epochs": 20, "unlabelled.views": 900}
    summary = train(table, settings, task=task, unlabelled=pool).summary
    assert summary["unlabelled_images"] == 30 and not summary["unlabelled_check"]["fell_back"]
    assert summary["macro_f1"] > 0.9 if task == "tags" else summary["mae"] < 0.3


def test_a_study_sets_the_pool_against_labels_alone(colours, pool):
    arms = ["default,unlabelled.views=0", "default"]
    study = neonate.compare(colours, arms, unlabelled=pool, seeds=1, settings=SHORT, device="cpu")
    assert [arm.runs[0].summary["unlabelled_images"] for arm in study.arms] == [0, 30]
