import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, noise, save, write_classes
from PIL import Image

import neonate
from neonate import InputError
from neonate.files import read_csv


def test_an_audit_finds_each_kind_and_changes_nothing():
    data = write_classes(Path("data/train"), 15).parent
    write_classes(data / "test", 3, seed=1)
    (data / "train/red/3.png").rename(data / "train/blue/<b>wrong.png")
    shutil.copy(data / "train/green/0.png", data / "train/green/twin.png")
    shutil.copy(data / "train/green/1.png", data / "test/green/leak.png")
    shutil.copy(data / "train/blue/0.png", data / "train/red/rival.png")
    for index in range(9):  # More than training would put up with.
        (data / f"train/red/bad{index}.jpg").write_text("<html>")
    before = {path: path.read_bytes() for path in data.rglob("*.*")}
    audit = neonate.audit(data, csv="found.csv", settings=QUICK | {"epochs": 15})
    found = [
        (row["kind"], Path(row["path"]).stem, row["suggestion"])
        for row in read_csv(Path("found.csv"))
    ]
    assert found[0] == ("suspect", "<b>wrong", "red")
    assert [each for each in found if each[0] in ("conflict", "copy")] == [
        ("conflict", "rival", "blue"),
        ("conflict", "0", "blue"),
        ("copy", "leak", ""),
        ("copy", "twin", ""),
    ]
    assert [kind for kind, *_ in found[-10:]] == ["copy"] + 9 * ["unreadable"]
    assert "&lt;b&gt;wrong" in audit.report.read_text() and "<iframe" in audit._repr_html_()
    assert {path: path.read_bytes() for path in data.rglob("*.*")} == before
    with pytest.raises(InputError, match="inside the data"):
        neonate.audit(data, out="data/audit")


def test_a_set_too_small_to_train_on_is_still_audited():
    data = write_classes(Path("data"), 1, names=["a", "b"])
    shutil.copy(data / "a/0.png", data / "a/1.png")
    audit = neonate.audit(data, settings=QUICK)
    assert [each.kind for each in audit] == ["copy"] and "were not checked" in str(audit)


def test_the_peak_of_the_heat_lies_on_the_mark():
    rng, places = np.random.default_rng(0), {}
    for index in range(80):
        pixels = noise(rng, 96)[:48] // 4
        y, x = rng.integers(4, 38), rng.integers(4, 86)
        pixels[y : y + 6, x : x + 6] += np.uint8(200 * (index % 2))
        places[save(Path(f"data/{index % 2}/{index // 2}.png"), pixels)] = x + 3, y + 3
    run = neonate.train("data", size="48x24", epochs=15, settings=QUICK)
    Path("data/1/bad.png").touch()
    found = neonate.explain(run, "data", out="maps")
    assert found[-1].prediction.error and len(list(Path("maps").iterdir())) == 80
    marked = [each for each in found[:-1] if each.prediction.path.startswith("data/1")]
    misses = [
        np.abs(np.subtract(each.peak, places[Path(each.prediction.path)])).max() for each in marked
    ]
    assert np.mean(np.array(misses) <= 4) >= 0.9
    assert Image.open(found[0].picture).size == (96, 48)


def test_features_come_with_their_paths_and_replace_no_other_file(trained, colours):
    for _ in range(2):
        neonate.embed(trained, "lost.png", colours / "test", out="features.npy")
    features, paths = (
        np.load("features.npy"),
        [row["path"] for row in read_csv(Path("features.paths.csv"))],
    )
    distances = np.linalg.norm(features[:, None] - features, axis=2) + 1e9 * np.eye(18)
    classes = np.array([Path(path).parent.name for path in paths])
    assert (classes[distances.argmin(1)] == classes).all()
    np.save("mine.npy", np.zeros((8, 8)))
    with pytest.raises(InputError, match="exists"):
        neonate.embed(trained, colours / "test", out="mine.npy")


def test_suggestions_are_the_unsure_images_in_a_table_that_train_reads(trained):
    write_classes(Path("pool"), 20, seed=9)
    rng = np.random.default_rng(1)
    for index in range(30):
        save(Path(f"pool/between/{index}.png"), noise(rng) + np.roll(np.uint8([45, 45, 0]), index))
    chosen = neonate.suggest(trained, "pool", count=6, csv="tables/next.csv")
    assert sum("between" in each.path for each in chosen) >= 5
    table = Path("tables/next.csv")
    header, *rows = table.read_text().splitlines()
    table.write_text(
        "\n".join([header, *(row.replace(",,", f",{'ab'[n % 2]},") for n, row in enumerate(rows))])
    )
    assert neonate.train(table, epochs=1, settings=QUICK).summary["classes"] == ["a", "b"]
    neonate.suggest(trained, "pool", count=6, csv="all.csv", with_labelled=True)
    summary = neonate.train("all.csv", epochs=1, settings=QUICK).summary
    assert (summary["train_images"], summary["eval_images"], len(summary["skipped"])) == (36, 18, 6)
    with pytest.raises(InputError, match="may hold your labels"):
        neonate.suggest(trained, "pool", csv=table)
