"""Seconds for each kind of work, by command and in Python, at a usual size and ten times that.

Each has a cold cache. In Python, torch is already imported. Larger sets are cut from CIFAR-10.
"""

import csv
import importlib
import os

import numpy as np
from common import NEONATE, arguments, scratch, timed, wall_seconds
from PIL import Image

import neonate

WORKS = ["train", "audit", "folds", "unlabelled", "tags", "bands", "embed", "explain", "predict"]
options = arguments(__doc__, works=WORKS, scales=[1, 10], ways=["command", "python"], images=500)
photos = sorted(options.data.glob("cifar10/train/*/*"))
np.random.default_rng(0).shuffle(photos)


def classes(folder, count, start=0):
    for number, path in enumerate(photos[start : start + count]):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / path.parent.name / f"{number}{path.suffix}").write_bytes(path.read_bytes())
    return folder


def tagged(folder, count):
    """Each image has its class, and a second tag if that is in the first half of the alphabet."""
    paths = sorted(classes(folder, count).glob("*/*"))
    with open(table := folder.with_suffix(".csv"), "w", newline="") as file:
        tags = (path.parent.name + ";early" * (path.parent.name < "e") for path in paths)
        csv.writer(file).writerows([("path", "tags"), *zip(paths, tags, strict=True)])
    return table


def banded(folder, count):
    """Twelve bands: the colours, at four gammas."""
    for path in sorted(classes(folder, count).glob("*/*")):
        colours = np.asarray(Image.open(path).convert("RGB")) / 255
        bands = np.dstack([255 * colours**gamma for gamma in (1, 0.5, 2, 3)])
        np.save(path.with_suffix(".npy"), bands.astype(np.uint8))
        path.unlink()
    return folder


def call_for(work, count, folder, run):
    """The verb, its arguments and its options."""
    data, out = folder / "data", {"out": folder / "out"}
    if work == "unlabelled":
        pool = classes(folder / "pool", 2 * count, 100)
        return "train", [classes(data, 100)], out | {"unlabelled": pool}
    if work == "explain":
        return work, [run, classes(data, count // 10)], out
    if work in ("embed", "predict"):
        named = {"out": folder / "out.npy"} if work == "embed" else {}
        return work, [run, classes(data, 2 * count)], named
    data = {"tags": tagged, "bands": banded}.get(work, classes)(data, count)
    more = {"folds": {"folds": 5}, "tags": {"task": "tags"}}.get(work, {})
    return "audit" if work == "audit" else "train", [data], out | more


def seconds(way, verb, given, named):
    if way == "command":
        flags = [word for name, value in named.items() for word in (f"--{name}", value)]
        return wall_seconds(*NEONATE, verb, *given, *flags)
    quiet = {"quiet": True} if verb in ("train", "audit") else {}
    return timed(getattr(neonate, verb), *given, **named, **quiet)


importlib.import_module("torch")
with scratch() as home:
    run = neonate.train(classes(home / "data", 600), epochs=3, out=home / "run", quiet=True).folder
    for work in options.works:
        for scale in options.scales:
            for way in options.ways:
                (folder := home / f"{work}-{scale}-{way}").mkdir()
                os.environ["NEONATE_CACHE"] = str(folder / "cache")
                call = call_for(work, scale * options.images, folder, run)
                print(f"{work}, {scale}x, {way}: {seconds(way, *call):.1f} s", flush=True)
