"""What unlabelled images add to a few labels, from tidy pools and from untidy ones.

A pool is the rest of the training split. "skewed" keeps its classes in ratios up to 20 to 1,
"foreign" swaps half of it for photographs, and "lacking" has none of one class.
"""

import random
import shutil
from pathlib import Path

from common import arguments, kept_run, mean_of

from neonate.files import read_csv

PER_CLASS = {"eurosat": 20, "blood": 20, "cifar10": 100, "imagenette": 50}
options = arguments(
    __doc__,
    sets=["eurosat", "blood"],
    pools=["rest"],
    seeds=[0, 1, 2],
    init="auto",
    per_class=0,
    out="runs",
)


def untidy(kind, name, alone, seed):
    """A folder of images that the run `alone` had no label for."""
    labelled = {Path(row["path"]) for row in read_csv(alone["folder"] / "images.csv")}
    folders = sorted((options.data / name / "train").iterdir())
    classes, dice = (
        [sorted(set(each.iterdir()) - labelled) for each in folders],
        random.Random(seed),
    )
    dice.shuffle(classes)
    shares = {
        "skewed": [20 ** (-index / (len(classes) - 1)) for index in range(len(classes))],
        "foreign": [0.5] * len(classes),
        "lacking": [0] + [1] * (len(classes) - 1),
    }[kind]
    pairs = zip(classes, shares, strict=True)
    files = [file for each, share in pairs for file in dice.sample(each, round(share * len(each)))]
    if kind == "foreign":
        other = "eurosat" if name == "imagenette" else "imagenette"
        others = sorted((options.data / other).glob("*/*/*"))
        files += dice.sample(others, min(len(files), len(others)))
    pool = Path(options.out, f"pool-{name}-{kind}-seed{seed}")
    pool.mkdir(exist_ok=True)
    for number, file in enumerate(files):
        shutil.copy(file, pool / f"{number}{file.suffix}")
    return pool


def run(name, kind, seed):
    count = options.per_class or PER_CLASS[name]
    words = ["--per-class", count, "--init", options.init]
    if kind == "rest":
        words += ["--unlabelled", kind]
    elif kind != "none":
        words += ["--unlabelled", untidy(kind, name, run(name, "none", seed), seed)]
    title = f"{name}-{count}-{options.init}-{kind}"
    return kept_run(options.data / name, options.out, title, seed, *words)


for name in options.sets:
    for kind in dict.fromkeys(("none", *options.pools)):
        runs = [run(name, kind, seed) for seed in options.seeds]
        fell_back = sum(bool((x.get("unlabelled_check") or {}).get("fell_back")) for x in runs)
        print(
            f"{name}, pool {kind} ({runs[0]['unlabelled_images']}):",
            f"balanced accuracy {mean_of(runs, 'balanced_accuracy', times=100)},",
            f"calibration error {mean_of(runs, 'calibration_error', 3)},",
            f"{mean_of(runs, 'total_seconds', 0)} s, fell back {fell_back} times",
            flush=True,
        )
