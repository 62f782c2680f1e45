"""One set of checks that every task on the user's labels must pass."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import QUICK, interrupted_after, noise, same_weights, save
from PIL import Image

import neonate
from neonate.files import read_csv
from neonate.tasks import label_task_named

SETTINGS = QUICK | {"size": "32x16", "epochs": 16}
FIELDS = {
    "classes": {"label", "probability"},
    "tags": {"labels", "probabilities"},
    "number": {"value", "interval"},
}
SCORES = {
    "classes": {"accuracy", "balanced_accuracy", "macro_f1"},
    "tags": {"macro_f1", "mean_average_precision"},
    "number": {"mae", "r2", "interval_coverage", "median_mae"},
}


def example(task, rng):
    """How much red, green and blue to add, and the label that says so."""
    if task == "number":
        return (amount := rng.uniform(0, 1), 0, 0), f"{1000 + 50 * amount:.2f}"
    present = rng.random(3) < 0.5 if task == "tags" else np.eye(3, dtype=bool)[rng.integers(3)]
    return present, ";".join(np.array(["red", "green", "blue"])[present])


@pytest.fixture(scope="module", params=list(FIELDS))
def case(request, tmp_path_factory):
    task, folder, rng = request.param, tmp_path_factory.mktemp("case"), np.random.default_rng(0)
    lines = [f"path,{'tags' if task == 'tags' else 'answer'}"]
    for index in range(100):
        amounts, label = example(task, rng)
        pixels = noise(rng, 32)[:16] + (90 * np.array(amounts)).astype(np.uint8)
        lines.append(f"{save(folder / f'data/{index}.png', pixels).name},{label}")
    (table := folder / "data/labels.csv").write_text("\n".join(lines))
    return task, table, neonate.train(table, out=folder / "run", settings=SETTINGS, device="cpu")


def test_it_is_inferred_and_learned(case):
    task, _, run = case
    assert run.summary["task"] == task and SCORES[task] <= run.summary.keys()
    assert run.summary["r2" if task == "number" else "macro_f1"] > 0.8
    assert "Worst mistakes" in (run / "report.html").read_text()


def test_evaluate_and_predict_agree_with_the_run(case):
    task, table, run = case
    scores = neonate.evaluate(run, table)
    assert all(scores[key] == pytest.approx(run.summary[key]) for key in SCORES[task])
    row = next(row for row in read_csv(run / "images.csv") if row["split"] == "eval")
    classifier = neonate.load(run)
    answer = classifier(row["path"])[0].as_dict()
    assert answer.keys() == FIELDS[task] | {"path", "familiar"}
    first = classifier.task.cells(answer)[classifier.task.columns[0]]
    assert first == (
        pytest.approx(float(row["prediction"])) if task == "number" else row["prediction"]
    )


def test_the_curve_follows_the_metric_of_the_summary(case):
    _, _, run = case
    task = neonate.load(run).task
    labels = [row["label"] for row in read_csv(run / "images.csv")]
    outputs = torch.randn(len(labels), task.outputs, generator=torch.Generator().manual_seed(0))
    tallied = task.score(task.tallies(outputs, task.targets(labels)).mean(0).tolist())
    scores = task.scores(labels, task.answers(task.results(outputs)))
    assert tallied == pytest.approx(scores[task.metric.key], rel=1e-4)


def test_onnx_gives_the_same(case):
    task, table, run = case
    session = onnxruntime.InferenceSession(neonate.export(run, "model.onnx"))
    shape = json.loads(session.get_modelmeta().custom_metadata_map["preprocessing"])
    assert (shape["width"], shape["height"]) == (32, 16)
    paths = sorted(table.parent.glob("?.png"))
    images = np.stack([Image.open(path) for path in paths]).transpose(0, 3, 1, 2) / np.float32(255)
    names = ["value", "interval"] if task == "number" else ["probabilities"]
    classifier = neonate.load(run)
    for name, found in zip(names, session.run(names, {"images": images}), strict=True):
        if task == "number":
            expected = [getattr(each, name) for each in classifier(paths)]
        else:
            expected = classifier.probabilities(paths)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)


def test_it_resumes(case):
    _, table, run = case
    with interrupted_after(30):
        neonate.train(table, out="run", settings=SETTINGS, device="cpu")
    assert same_weights(neonate.train(table, out="run", resume=True, device="cpu"), run)


def test_it_is_explained_embedded_and_asked_for_more_labels(case):
    _, table, run = case
    rng = np.random.default_rng(1)
    paths = [
        save(Path(f"new/{index}.png"), noise(rng, 32)[:16] + np.uint8(4 * index))
        for index in range(12)
    ]
    (found,) = neonate.explain(run, paths[0])
    assert found.heat.shape == (16, 32) and Image.open(found.picture).size == (32, 16)
    assert len(neonate.embed(run, "new").features) == 12
    chosen = neonate.suggest(run, "new", table.parent, count=4)
    assert len({each.path for each in chosen} & set(map(str, paths))) == 4


def test_folds_score_every_image_and_an_audit_finds_a_wrong_label(case):
    task, table, _ = case
    run = neonate.train(table, folds=2, settings=SETTINGS)
    assert run.summary["eval_images"] == run.summary["train_images"] == 100
    assert run.summary["r2" if task == "number" else "macro_f1"] > 0.6
    header, *rows = table.read_text().splitlines()
    label = {"classes": "blue", "tags": "", "number": "1000.5"}[task]
    red = np.array([90, 90 * (task == "tags"), 90 * (task == "tags")], np.uint8)
    wrong = save(Path("wrong.png"), noise(np.random.default_rng(5), 32)[:16] + red).resolve()
    rows = [f"{table.parent}/{row}" for row in rows] + [f"{wrong},{label}"]
    Path("labels.csv").write_text("\n".join([header, *rows]))
    suspect = next(iter(neonate.audit("labels.csv", settings=SETTINGS)))
    assert (suspect.path, suspect.kind) == (str(wrong), "suspect")


def test_compare_uses_its_metric(case):
    task, table, _ = case
    study = neonate.compare(
        table, ["default,epochs=1", "default,epochs=2"], seeds=1, settings=SETTINGS
    )
    key = label_task_named(task).metric.key
    rows = read_csv(Path(study.folder, "results.csv"))
    assert [float(row[key]) for row in rows] == [arm.runs[0].summary[key] for arm in study.arms]
