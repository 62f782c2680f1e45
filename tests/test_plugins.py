import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import QUICK, ROOT, interrupted_after, same_weights

import neonate
from neonate import InputError, plugins
from neonate.files import read_csv

RECIPE = """
model = "own_code:network"
size = 16
epochs = 8
batch_size = 12
optimizer.head_lr = 0.1

[[phases]]
name = "world"
source = "own_code:tints"
world = { objects = 3, images = 24 }

[[phases]]
task = "own_code:Doubled"
retina = ["own_code:dim"]
schedule = { smooth = ["gain"], stages = [{ own.gain = 0.5 }, { own.gain = 1 }] }
"""


def forget():
    plugins._known.clear()
    sys.modules.pop("own_code", None)
    Path("imported").unlink(missing_ok=True)


@pytest.fixture(autouse=True)
def own_code(monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each != str(ROOT / "tests")])
    shutil.copy(ROOT / "tests/own_code.py", ".")
    Path("own.toml").write_text(RECIPE)
    yield
    forget()


def test_each_kind_trains_previews_and_resumes(colours):
    run = neonate.train(colours, recipe="own.toml", device="cpu")
    assert run.accuracy == 1 and read_csv(run / "metrics.csv")[-1]["own_gain"] == "1.0"
    assert neonate.preview(colours, recipe="own.toml").is_file()
    assert neonate.pretrain(recipe="own.toml").summary["accuracy"] > 0.9
    with interrupted_after(20):
        neonate.train(colours, recipe="own.toml", out="run", device="cpu")
    forget()
    assert same_weights(neonate.train(colours, out="run", resume=True, device="cpu"), run)


def test_they_work_under_torchrun_and_a_run_imports_nothing_unasked(colours):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--nproc-per-node",
        "2",
    ]
    words = ["train", colours, "--recipe", "own.toml", "--out", "run", "--device", "cpu"]
    subprocess.run([*launcher, "-m", "neonate", *words], check=True, timeout=200)
    forget()
    for attempt in (
        lambda: neonate.load("run"),
        lambda: neonate.evaluate("run", colours),
        lambda: neonate.export("run", "model.onnx"),
        lambda: neonate.train(colours, init="run"),
    ):
        with pytest.raises(InputError, match="names Python code"):
            attempt()
    assert not Path("imported").exists()
    assert neonate.evaluate("run", colours, trust_code=True)["accuracy"] == 1


def test_a_study_does_not_reuse_the_runs_of_edited_code(colours):
    def folder():
        return neonate.compare(colours, ["own.toml,epochs=1"], seeds=1, out="study").arms[0].runs[0]

    first = folder()
    assert folder() == first
    Path("own_code.py").write_text(Path("own_code.py").read_text().replace("2 *", "30 *"))
    forget()
    assert folder() != first


def test_two_lambdas_are_two_arms(colours):
    stages = {"schedule.stages": [{"own": {"gain": 0}}], "epochs": 8}
    arms = {
        "blind": stages | {"retina": lambda images, gain: images * gain},
        "seeing": stages | {"retina": lambda images, gain: images + gain},
    }
    study = neonate.compare(colours, arms, seeds=1, settings=QUICK)
    assert study.difference("seeing", "blind").mean > 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "own_code:missing"}, "Cannot import 'own_code:missing'"),
        ({"task": "own_code:dim"}, "must be a subclass of a task"),
        ({"retina": "own_code:dim"}, "No stage gives"),
        ({"schedule.stages": [{"own": {"gain": 1}}]}, "which no function"),
    ],
)
def test_a_plugin_that_cannot_work_says_why(settings, message, colours):
    with pytest.raises(InputError, match=message):
        neonate.train(colours, settings=QUICK | settings)


def test_a_retina_may_be_annotated_with_what_was_never_imported(colours):
    Path("typed.py").write_text("def dim(x: Tensor, gain: float) -> Tensor:\n    return gain * x\n")
    settings = {"retina": "typed:dim", "schedule.stages": [{"own": {"gain": 0.5}}]}
    assert neonate.preview(colours, settings=settings).is_file()
