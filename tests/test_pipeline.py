import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, noise, same_weights, save, write_classes
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import neonate
from neonate.files import read_csv


def test_the_run_folder_keeps_its_contract(trained):
    files = {
        "recipe.toml",
        "model.safetensors",
        "config.json",
        "metrics.csv",
        "summary.json",
        "images.csv",
        "report.html",
    }
    assert files <= {path.name for path in trained.folder.iterdir()}
    keys = {
        "accuracy",
        "balanced_accuracy",
        "classes",
        "skipped",
        "train_seconds",
        "total_seconds",
        "train_flops",
        "test_time_views",
        "init_hash",
        "versions",
        "hardware",
    }
    assert keys <= trained.summary.keys()
    assert (trained.summary["train_images"], trained.summary["eval_images"]) == (36, 18)
    assert "auto" not in (trained / "recipe.toml").read_text().replace('compile = "auto"', "")
    rows = read_csv(trained / "metrics.csv")
    assert [row["epoch"] for row in rows] == [str(epoch) for epoch in range(1, 13)]
    assert int(rows[-1]["flops"]) == trained.summary["train_flops"]
    assert Counter(row["split"] for row in read_csv(trained / "images.csv")) == {
        "train": 36,
        "eval": 18,
    }


def test_the_saved_recipe_repeats_the_run_and_another_seed_does_not(trained, colours):
    recipe = trained / "recipe.toml"
    assert same_weights(neonate.train(colours, recipe=recipe, device="cpu"), trained)
    assert not same_weights(neonate.train(colours, recipe=recipe, device="cpu", seed=1), trained)


@pytest.mark.parametrize("settings", [{"views": 1}, {"views": 6, "margin": 1.25}])
def test_predict_gets_the_accuracy_of_the_summary(settings):
    rng = np.random.default_rng(0)  # Pure noise, so that every label is a near thing.
    for index in range(240):
        save(Path(f"data/{index % 3}/{index}.jpg"), noise(rng, 20 + index % 50))
    run = neonate.train("data", epochs=1, settings=QUICK | settings | {"data.holdout": 0.6})
    rows = [row for row in read_csv(run / "images.csv") if row["split"] == "eval"]
    labels = [each.label for each in neonate.predict(run, [row["path"] for row in rows])]
    assert labels == [row["prediction"] for row in rows]
    assert np.mean([row["label"] == row["prediction"] for row in rows]) == run.accuracy


def test_images_behind_the_starting_weights_never_count(trained, colours):
    other = write_classes(Path("other"), 5, seed=7)
    child = neonate.train(other, init=trained, epochs=1, eval=colours / "test")
    assert child.config["architecture"] == trained.config["architecture"]
    for path in (colours / "train/red").glob("[012].png"):
        (other / "red" / f"old-{path.name}").write_bytes(path.read_bytes())
    grandchild = neonate.train(
        colours / "test", init=child, epochs=1, eval=write_classes(other, 7, seed=8)
    )
    for result in (
        grandchild.summary,
        neonate.evaluate(grandchild, other),
        neonate.probe(grandchild, other),
    ):
        assert (result["eval_seen"], result["eval_images"]) == (3, 21)
    with pytest.raises(neonate.InputError, match="No image is left to score"):
        neonate.evaluate(grandchild, colours / "train")


def test_a_rare_class_is_learned():
    write_classes(Path("data/train"), 4)
    write_classes(Path("data/train"), 150, seed=2, names=["blue"])
    write_classes(Path("data/test"), 10, seed=1)
    assert neonate.train("data", epochs=6, settings=QUICK).summary["balanced_accuracy"] > 0.9


def test_a_sixteen_bit_scale_is_saved_and_used():
    rng = np.random.default_rng(0)
    for index in range(40):
        save(
            Path(f"data/{index % 2}/{index}.png"),
            rng.integers(900, 1000 + 60 * (index % 2), (16, 16), np.uint16),
        )
    run = neonate.train("data", epochs=20, settings=QUICK)
    assert json.loads((run / "config.json").read_text())["preprocessing"]["levels"] == {
        "integer": [900, 1059]
    }
    assert [each.label for each in neonate.predict(run, "data/0/0.png", "data/1/1.png")] == [
        "0",
        "1",
    ]


@pytest.mark.parametrize(
    ("model", "size"),
    [("resnet10t", 64), ("mobilenetv3_small_050", 40), ("test_vit", 32), ("fast", 9)],
)
def test_other_models_and_sizes_train_and_load(model, size, colours):
    run = neonate.train(colours, model=model, size=size, epochs=2)
    assert neonate.evaluate(run, colours)["accuracy"] == run.accuracy


def test_a_stage_too_small_for_the_model_gets_the_full_size(colours):
    run = neonate.train(colours, model="resnet10t", size=32, epochs=2)
    assert {row["size"] for row in read_csv(run / "metrics.csv")} == {"32"}


def test_tensorboard_gets_each_epoch(colours):
    run = neonate.train(colours, epochs=3, settings=QUICK | {"tensorboard": True})
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/train_loss")
    losses = [float(row["train_loss"]) for row in read_csv(run / "metrics.csv")]
    assert [event.value for event in events] == pytest.approx(losses)
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/eval_accuracy")
    assert (len(events), events[-1].value) == (3, pytest.approx(run.accuracy))


def test_probabilities_are_corrected_for_smoothing(trained, colours):
    plain = neonate.train(colours, recipe=trained / "recipe.toml", settings={"calibrate": False})
    assert trained.summary["calibration_error"] < 0.5 * plain.summary["calibration_error"]
