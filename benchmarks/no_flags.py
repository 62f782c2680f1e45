"""`neonate train` with no flags and a cold cache, from command to exit.

`--beside SRC` takes turns with the source folder of another version. `--peer N` takes turns with
`imagenet_loop.py`, whose length doubles until it is as accurate, in N rounds at most.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from time import perf_counter
from unittest.mock import patch

from common import SETS, arguments, mean_of, scratch, spread, train_command

# The size and rate that did best with `imagenet_loop.py --trial`, and the first length.
PEER = {
    "eurosat": ((64, 64), 0.003, 4),
    "blood": ((96, 96), 0.003, 4),
    "coffee": ((128, 64), 0.003, 4),
}
options = arguments(__doc__, sets=list(SETS), seeds=[0, 1, 2], beside="", peer=0, set=["seed=0"])


def trained(name, seed, folder):
    path, *words = SETS[name]
    os.environ["NEONATE_CACHE"] = str(folder.with_suffix(".cache"))
    words += [word for setting in options.set for word in ("--set", setting)]
    summary = train_command(options.data / path, folder, *words, "--seed", seed)
    return summary | {"folder": folder}


def peer(name, run, seed, epochs):
    size, lr, _ = PEER[name]
    words = [sys.executable, Path(__file__).with_name("imagenet_loop.py"), run["folder"]]
    words += ["--size", *size, "--lr", lr, "--epochs", epochs, "--seed", seed]
    started = perf_counter()
    accuracy = float(subprocess.check_output(list(map(str, words))))
    return {"accuracy": accuracy, "wall_seconds": perf_counter() - started}


def report(title, runs):
    accuracy, seconds = mean_of(runs, "accuracy", 1, 100), mean_of(runs, "wall_seconds")
    training = [run["train_seconds"] for run in runs if "train_seconds" in run]
    part = f", {spread(training)} s of them training" if training else ""
    print(f"{title}: {accuracy}% in {seconds} s{part}", flush=True)
    return fmean(run["accuracy"] for run in runs)


for name in options.sets:
    with scratch() as folder:
        ours, others = [], []
        for seed in options.seeds:
            ours.append(trained(name, seed, folder / f"ours{seed}"))
            if options.beside:
                with patch.dict(os.environ, PYTHONPATH=options.beside):
                    others.append(trained(name, seed, folder / f"other{seed}"))
        goal = report(name, ours)
        if others:
            report(f"{name}, {options.beside}", others)
        for doublings in range(options.peer if name in PEER else 0):
            epochs = PEER[name][2] * 2**doublings
            runs = [peer(name, *each, epochs) for each in zip(ours, options.seeds, strict=True)]
            if report(f"{name}, ResNet-18 for {epochs} epochs", runs) >= goal:
                break
