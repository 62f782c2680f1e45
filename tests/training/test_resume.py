import errno
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from helpers import QUICK, QUICK_WORDS, command, run_process, same_weights, save, shrunk

import neonate
from neonate import InputError
from neonate.errors import DivergedError, Interrupted, SaveError
from neonate.files import read_csv
from neonate.recipe.loading import builtin_names, load_recipe
from neonate.runs.places import claimed
from neonate.runs.run import Run
from neonate.training import session
from neonate.training.optimizers import Optimizers


def every(steps, action, monkeypatch):
    """Call `action` in the middle of every so many training steps."""
    step, count = Optimizers.step, 0

    def counted(self):
        nonlocal count
        count += 1
        if count % steps == 0:
            action(self)
        step(self)

    monkeypatch.setattr(Optimizers, "step", counted)


def press_ctrl_c(optimizers):
    signal.raise_signal(signal.SIGINT)


def curves(run):
    return [row | {"seconds": ""} for row in read_csv(run / "metrics.csv")]


@pytest.mark.parametrize("name", builtin_names())
def test_a_run_stopped_in_every_stage_ends_as_an_unbroken_one(name, colours, monkeypatch):
    def run(out):
        options = {"recipe": name, "settings": shrunk(name), "device": "cpu", "resume": True}
        if load_recipe(name).phases[-1].source == "given":
            return neonate.train(colours, out=out, **options)
        return neonate.pretrain(out=out, **options)

    unbroken = run("unbroken")
    every(4 if "imagenet" in name or "kernels" in name else 2, press_ctrl_c, monkeypatch)
    stops = 0
    while not Run(Path("broken")).is_finished:
        try:
            run("broken")
        except Interrupted:
            stops += 1
    assert stops >= 2
    assert same_weights(unbroken, Run(Path("broken")))
    assert curves(unbroken) == curves(Run(Path("broken")))
    assert not Path("broken/checkpoint.pt").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_process_resumes(number, colours):
    words = ["train", colours, "--epochs", 80, "--device", "cpu", *QUICK_WORDS]
    process = subprocess.Popen(
        command(*words, "--out", "my run"), stderr=subprocess.PIPE, text=True
    )
    next(line for line in process.stderr if "steps" in line)
    time.sleep(0.3)
    process.send_signal(number)
    last_line = process.communicate()[1].strip().rpartition("\n")[2]
    assert process.returncode != 0 and not Path("my run/summary.json").exists()
    again = (
        shlex.split(last_line)[1:]
        if number == signal.SIGTERM
        else [*words, "--out", "my run", "--resume"]
    )
    assert run_process(*again).returncode == 0
    unbroken = neonate.train(colours, epochs=80, device="cpu", settings=QUICK)
    assert same_weights(unbroken, Run(Path("my run")))


@pytest.mark.parametrize("good_writes", [1, 9, 41])
def test_a_full_disk_loses_nothing(good_writes, colours, trained, monkeypatch):
    options = {"epochs": 12, "out": "run", "settings": QUICK, "device": "cpu"}
    writes = iter(range(good_writes))

    def fsync(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(session, "CHECKPOINT_SECONDS", 0)
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(SaveError, match="No space left"):
            neonate.train(colours, **options)
    assert same_weights(neonate.train(colours, resume=True, **options), trained)


def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(colours, monkeypatch):
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    every(
        5,
        lambda self: self.parts[0].param_groups[0]["params"][-1].grad.fill_(torch.nan),
        monkeypatch,
    )
    with pytest.raises(DivergedError, match="NaN"):
        neonate.train(colours, out="run", settings=QUICK, device="cpu")
    checkpoint = Run(Path("run")).checkpoint()
    assert checkpoint["record"]["step"] == 4
    assert all(weight.isfinite().all() for weight in checkpoint["network"].values())


def test_resuming_says_what_changed(colours, monkeypatch):
    data = shutil.copytree(colours, Path("data"))
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        every(2, press_ctrl_c, patch)
        neonate.train(data, epochs=2, settings=QUICK, device="cpu")
    with pytest.raises(InputError, match=r"epochs was 2\.0 and is now 3\.0"):
        neonate.train(data, epochs=3, resume=True)
    save(data / "train/red/3.png", torch.zeros(9, 9, 3, dtype=torch.uint8).numpy())
    with pytest.raises(InputError, match=r"the data changed \(edited '.*red.3\.png'\)"):
        neonate.train(data, resume=True)
    shutil.copy(colours / "train/red/3.png", data / "train/red")
    assert neonate.train(data, resume=True).is_finished


def test_the_same_call_resumes_though_stages_were_passed_over(colours, monkeypatch):
    options = {
        "epochs": 2,
        "out": "run",
        "device": "cpu",
        "settings": {"schedule.stages.2.blur": 1},
    }
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        every(2, press_ctrl_c, patch)
        neonate.train(colours, **options)
    assert neonate.train(colours, resume=True, **options).is_finished


def test_a_folder_is_never_overwritten_or_shared(colours, trained):
    with pytest.raises(InputError, match="already holds a run"):
        neonate.train(colours, out=trained)
    Path("mine").mkdir()
    Path("mine/recipe.toml").write_text("epochs = 1")
    Path("mine/notes.txt").touch()
    with pytest.raises(InputError, match="is not a run"):
        neonate.train(colours, out="mine", resume=True)
    with claimed(Path("busy")), pytest.raises(InputError, match="Another run is using"):
        neonate.train(colours, out="busy", settings=QUICK)
