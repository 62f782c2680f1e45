import socket
import subprocess
import sys
from pathlib import Path

from helpers import QUICK_WORDS

import neonate
from neonate.runs.run import Run

STAGES = "[{grown=0}, {grown=0.5, fade=0.7}, {fade=1, kernel='centre'}, {frozen=1}, {frozen=2}]"


def on_two_ranks(*words):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    words = ["train", *words, "--epochs", "6", "--device", "cpu", *QUICK_WORDS]
    script = Path(__file__).with_name("two_ranks.py")
    done = subprocess.run([*launcher, script, *words], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done


def test_two_ranks_agree_on_their_guesses(colours):
    done = on_two_ranks(
        colours, "--per-class", "6", "--unlabeled", "rest", "--set", "unlabelled.views=300"
    )
    assert "also learned from 18 of the 18" in done.stdout and "Midway" in done.stdout


def test_two_ranks_agree_through_growth_and_freezing(colours):
    settings = [f"schedule.stages={STAGES}", "focus=0.7", "recall=0.3"]
    done = on_two_ranks(colours, *(f"--set={each}" for each in settings))
    assert all(f"agree in stage {stage} on 6 images" in done.stderr for stage in range(5))
    assert done.stdout.count("Accuracy") == 1
    (run,) = map(Run, Path("runs").iterdir())
    assert (run.summary["eval_images"], run.summary["hardware"]["ranks"]) == (18, 2)
    assert neonate.evaluate(run, colours, device="cpu")["accuracy"] == run.accuracy
