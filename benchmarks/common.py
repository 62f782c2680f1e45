"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, stdev
from time import perf_counter

NEONATE = [sys.executable, "-m", "neonate"]
SETS = {name: [name] for name in ("eurosat", "blood", "imagenette")}  # Words for `train`.
SETS["coffee"] = ["coffee/dataset-full.csv", "--label-column", "predominant_stress"]


def arguments(description, data=True, **options):
    """DATA, and an option for each keyword, with that default."""
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="where the data sets are unpacked")
    for name, default in options.items():
        many = isinstance(default, list)
        kind = type(default[0] if many else default)
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, type=kind, default=default, nargs="+" if many else None)
    return parser.parse_args()


@contextmanager
def scratch():
    """A temporary folder, with an empty image cache in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEONATE_CACHE"] = str(Path(folder, "cache"))
        yield Path(folder)


def timed(function, *args, **kwargs):
    started = perf_counter()
    function(*args, **kwargs)
    return perf_counter() - started


def wall_seconds(*words):
    return timed(subprocess.run, list(map(str, words)), check=True, capture_output=True)


def train_command(data, out, *words):
    """The summary of one `neonate train`, with the seconds from command to exit."""
    seconds = wall_seconds(*NEONATE, "train", data, "--out", out, *words)
    return json.loads((out / "summary.json").read_text()) | {"wall_seconds": seconds}


def kept_run(data, out, name, seed, *words):
    """The summary of a `neonate train` under `out`, which is not run again once it has finished."""
    folder = Path(out, f"{name}-seed{seed}")
    if not (folder / "summary.json").is_file():
        train_command(data, folder, "--resume", "--seed", seed, *words)
    return json.loads((folder / "summary.json").read_text()) | {"folder": folder}


def spread(values, digits=1, times=1):
    """The mean and the standard deviation."""
    values = [times * value for value in values]
    deviation = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{digits}f}{deviation}"


def mean_of(summaries, key, digits=1, times=1):
    return spread([summary[key] for summary in summaries], digits, times)
