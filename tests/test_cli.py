import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import QUICK_WORDS, write_classes
from PIL import Image

from neonate.cli import main


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["neonate", *map(str, words)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code, *capsys.readouterr()

    return run


def imports(script):
    script += "\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_help_and_recipes_do_not_import_torch():
    calls = "[app(words, standalone_mode=False) for words in (['--help'], ['recipes'])]"
    assert "torch" not in imports(f"from neonate.cli import app\n{calls}")


def test_predict_imports_only_what_it_needs(trained, colours):
    modules = imports(
        f"import neonate; neonate.predict({str(trained)!r}, {str(colours / 'test')!r})"
    )
    assert modules.isdisjoint({"torch._dynamo", "torchvision", "timm", "pydantic", "matplotlib"})


def test_train_prints_progress_apart_from_results(cli, colours):
    code, out, err = cli("train", colours, "--epochs", 2, "--per-class", 4, *QUICK_WORDS)
    assert code == 0
    assert "green  4      6" in err and "2 epochs" in err
    for phrase in (
        "95% interval",
        "largest class would score 33.3%",
        "Weakest class",
        "report.html",
    ):
        assert phrase in out


def test_a_fault_in_the_input_is_one_line_and_exit_2(cli):
    code, out, err = cli("train", "no-such-folder")
    assert (code, out, err.count("\n")) == (2, "", 1) and "no-such-folder" in err


def test_predict_does_the_others_before_failing(cli, trained, colours):
    Path("bad.png").write_text("text")
    code, out, _ = cli("predict", trained, "bad.png", colours / "test/red/0.png", "--json")
    bad, good = map(json.loads, out.splitlines())
    assert code == 2
    assert bad == {"path": "bad.png", "error": "not an image in a known format"}
    assert list(good) == ["path", "label", "probability", "familiar"] and good["label"] == "red"


def test_evaluate_prints_the_keys_of_the_summary(cli, trained, colours):
    scores = json.loads(cli("evaluate", trained, colours, "--json")[1])
    for key in ("accuracy", "balanced_accuracy", "eval_images"):
        assert scores[key] == trained.summary[key]


def test_predictions_never_replace_a_table_of_labels(cli, trained, colours):
    for _ in range(2):
        assert cli("predict", trained, colours / "test", "--csv", "out.csv")[0] == 0
    Path("labels.csv").write_text("path,label\n")
    assert cli("predict", trained, colours / "test", "--csv", "labels.csv")[0] == 2
    assert Path("labels.csv").read_text() == "path,label\n"


def test_names_stay_text(cli):
    names = ["<img src=x onerror=alert(1)>", "=1+1 $\\frac$ \x1b[2J", "猫"]
    write_classes(Path("data"), 6, names=names)
    _, out, err = cli("train", "data", "--epochs", 1, "--out", "run", *QUICK_WORDS)
    assert "\x1b" not in out + err
    page = Path("run/report.html").read_text("utf-8")
    assert "<img src=x" not in page and "&lt;img src=x" in page and "猫" in page
    cli("predict", "run", "data", "--csv", "out.csv")
    for table in ("out.csv", "run/images.csv"):
        cells = [
            cell for row in csv.reader(Path(table).read_text("utf-8").splitlines()) for cell in row
        ]
        assert not any(cell.startswith("=") for cell in cells)


def test_nothing_is_written_into_the_data(cli, colours, monkeypatch):
    data = shutil.copytree(colours, Path("data").resolve())
    before = set(data.rglob("*"))
    Path("labels.csv").write_text(
        "".join(f"{path},{path.parent.name}\n" for path in data.rglob("*.png"))
    )
    assert "inside the data" in cli("train", "labels.csv", "--out", "data/train/red/run")[2]
    monkeypatch.chdir(data)
    assert cli("train", ".", "--epochs", 1, *QUICK_WORDS)[0] == cli("preview", ".")[0] == 0
    assert cli("train", ".", "--out", "run")[0] == 2
    assert set(data.rglob("*")) == before and len(list(data.parent.glob("runs/*"))) == 2


@pytest.mark.parametrize(("recipe", "rows"), [("jaiswal-growing", 5), ("blur-replay", 3)])
def test_preview_has_a_row_a_stage(cli, colours, recipe, rows):
    assert cli("preview", colours / "test/red/0.png", "--recipe", recipe, "--out", "a.png")[0] == 0
    assert Image.open("a.png").height == rows * 150


def test_any_file_name_takes_one_line(cli, trained, colours):
    Path("odd").mkdir()
    for name in (b"new\nline.png", b"latin-\xe9.png"):
        shutil.copy(colours / "test/red/0.png", Path("odd", os.fsdecode(name)))
    for words in ((), ("--json",)):
        code, out, _ = cli("predict", trained, "odd", *words)
        assert (code, out.count("\n")) == (0, 2)
    assert (
        sorted(Path(json.loads(line)["path"]).exists() for line in out.splitlines()) == [True] * 2
    )
    assert cli("predict", trained, "odd", "--csv", "out.csv")[0] == 0


def test_an_output_that_cannot_be_written_is_found_first(cli):
    Path("file").touch()
    assert "file/out.csv" in cli("predict", "no-run", "no-images", "--csv", "file/out.csv")[2]


def test_preview_never_overwrites_an_image(cli):
    write_classes(Path("data"), 2)
    paths = sorted(Path("data").rglob("*.png"))
    Path("labels.csv").write_text("".join(f"{path},{path.parent.name}\n" for path in paths))
    before = paths[0].read_bytes()
    assert cli("preview", "labels.csv", "--out", paths[0])[0] == 2
    assert paths[0].read_bytes() == before


def test_top_gives_the_likeliest_classes_in_every_form(cli, trained, colours):
    words = "predict", trained, colours / "test/red/0.png", "--top", 9
    answer = json.loads(cli(*words, "--json")[1])
    shares = [each["probability"] for each in answer["top"]]
    assert answer["top"][0]["label"] == "red" and shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert len(cli(*words)[1].split("\t")) == 7
    cli(*words, "--csv", "out.csv")
    assert (
        next(csv.DictReader(Path("out.csv").read_text().splitlines()))["label 2"]
        == answer["top"][1]["label"]
    )


def test_the_commands_that_inspect(cli, trained, colours):
    pool = write_classes(Path("pool"), 3, seed=4)
    shutil.copy(pool / "red/0.png", pool / "red/twin.png")
    last = json.loads(
        cli("audit", pool, "--json", "--set", "epochs=1", *QUICK_WORDS)[1].splitlines()[-1]
    )
    assert (last["kind"], last["label"], last["suggestion"]) == ("copy", "red", None)
    code, out, _ = cli("explain", trained, pool / "red/0.png", "lost.png")
    assert code == 2 and Path(out.split()[-1]).is_file()
    assert "10 x 48" in cli("embed", trained, pool, "--out", "features.npy")[1]
    assert cli("suggest", trained, pool, "--count", 20)[1].count("\n") == 9
