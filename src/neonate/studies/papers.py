"""The papers' tables, as arms with the figures that the papers give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import torch
from torch import nn

from neonate.data.selection import Selection
from neonate.devices import autocast, synchronize
from neonate.errors import InputError, some, suggest
from neonate.pipeline.inputs import Inputs
from neonate.recipe.defaults import typical_side
from neonate.recipe.loading import differences, load_recipe
from neonate.recipe.schema import Recipe
from neonate.studies.arms import Arm, parse_arm
from neonate.studies.compare import Study

_SETS = ("cifar10", "cifar100", "imagenet")
_INPUT = "size,saturation,contrast"


@dataclass(frozen=True)
class Row:
    name: str
    arm: str  # "{form}" stands for "cifar" or "imagenet".
    published: tuple[float, ...] = ()  # In percent, on each of `_SETS` that the paper used.
    left_out: tuple[str, ...] = ()  # Phases, by name.


def _growing(name: str, off: str, *published: float) -> Row:
    return Row(name, f"jaiswal-growing,schedule.off=[{off}]", published)


def _stock(name: str, model: str, off: str, *published: float) -> Row:
    return Row(name, f"jaiswal-{{form}},model={model},schedule.off=[{off}]", published)


_STATIC = _growing("static", f"grown,{_INPUT}", 93.76, 72.53)
_BOTH = _growing("growing-refining", "", 94.16, 74.01)
_RESNET50 = (
    _stock("resnet50-static", "resnet50", _INPUT, 93.62, 73.05, 76.80),
    _stock("resnet50-refining", "resnet50", "", 94.64, 74.74, 77.76),
)
TABLES: dict[str, Sequence[Row]] = {
    "table2": (
        _STATIC,
        _growing("refining", "grown", 93.55, 71.91),
        _growing("growing", _INPUT, 94.10, 73.92),
        _BOTH,
        _growing("abrupt", f"fade,{_INPUT}", 93.90, 73.42),
        _growing("abrupt-refining", "fade", 93.64, 73.28),
        Row("growing-random-order", "jaiswal-growing,schedule.order=random"),
    ),
    "table3": (
        _STATIC,
        _BOTH,
        _growing("no-resolution", "size", 93.85, 73.55),
        _growing("no-contrast", "contrast", 94.10, 73.45),
        _growing("no-saturation", "saturation", 94.07, 73.52),
    ),
    "table5": (
        _stock("resnet18-static", "resnet18", _INPUT, 93.50, 72.68, 73.37),
        _stock("resnet18-refining", "resnet18", "", 94.20, 73.93, 74.16),
        *_RESNET50,
        _stock("vgg13-static", "vgg13_bn", _INPUT, 92.84, 70.98, 74.46),
        _stock("vgg13-refining", "vgg13_bn", "", 92.55, 70.26, 74.02),
        _stock("densenet121-static", "densenet121", _INPUT, 94.93, 76.33, 77.60),
        _stock("densenet121-refining", "densenet121", "", 95.11, 76.48, 77.83),
    ),
    "table6": (
        *_RESNET50,
        _stock("no-resolution", "resnet50", "size", 94.08, 73.62, 76.83),
        _stock("no-saturation", "resnet50", "saturation", 94.60, 74.07, 75.74),
        _stock("no-contrast", "resnet50", "contrast", 94.55, 73.93, 77.17),
        Row("receptive-field", "jaiswal-kernels-{form}", (94.50, 73.89, 75.40)),
    ),
    "dpt": (
        Row("vanilla", "dpt", left_out=("edges", "shapes")),
        Row("dpt", "dpt"),
        Row("no-edges", "dpt", left_out=("edges",)),
        Row("no-shapes", "dpt", left_out=("shapes",)),
    ),
}


def usual_data(table: str) -> str:
    if table not in TABLES:
        raise InputError(f"There is no table '{table}'. {suggest(table, TABLES)}")
    return "imagenette" if table == "dpt" else "cifar10"


def paper_study(
    table: str,
    inputs: Inputs,
    scale: float,
    seeds: int,
    only: Sequence[str],
    overrides: Mapping[str, Any],
    device: torch.device,
) -> Study:
    if not 0 < scale <= 100:
        raise InputError(f"--scale must be above 0 and at most 100, not {scale:g}.")
    rows = _select(TABLES[table], only)
    selection = inputs.select(
        load_recipe("dpt" if table == "dpt" else "jaiswal-growing", overrides)
    )
    side = typical_side(selection.shapes)
    form = "cifar" if side <= 64 or table in ("table2", "table3") else "imagenet"
    paper_set = _nearest_set(form, selection)

    arms = []
    departures: list[str] = []
    for row in rows:
        text = row.arm.format(form=form)
        if fixed := [key for key in overrides if f",{key}=" in text]:
            raise InputError(f"The rows of {table} differ in {some(fixed)}, so it cannot be set.")
        as_published = parse_arm(text, {})
        size = {} if table == "dpt" else {"size": _size_for(side, as_published)}
        recipe = parse_arm(text, {"monitor": "full", **size, **overrides})
        free = {name: getattr(as_published, name) for name in ("monitor", "seed", "compile")}
        departures += differences(as_published, recipe.changed(**free))
        kept = (each for each in recipe.phases if each.name not in row.left_out)
        phases = tuple(each.changed(epochs=float(each.epochs) * scale) for each in kept)
        figures = dict(zip(_SETS, row.published, strict=False))
        published = figures[paper_set] / 100 if paper_set in figures else None
        labels_alone = recipe.unlabelled.changed(views=0)
        recipe = recipe.changed(phases=phases, unlabelled=labels_alone)
        arms.append(Arm(row.name, recipe, published))

    reasons = [f"{scale:g} of the paper's length"] if scale != 1 else []
    if changed := sorted({key for key in departures if key not in ("data.classes", "data.edges")}):
        reasons.append(f"changed settings ({some(changed)})")
    if not _is_the_papers_data("imagenette" if table == "dpt" else paper_set, selection):
        reasons.append("other data")
    if table == "dpt" and not arms[0].recipe.data.edges:
        reasons.append("generated edges in place of BIPED")
    caveat = f"Not comparable with the paper: {'; '.join(reasons)}." if reasons else ""
    title = f"Jaiswal et al. 2020, table {table[-1]}, on {inputs.name} (paper: {paper_set})"
    if table == "dpt":
        title = f"Rajesh and Gupta 2023, on {inputs.name}"
    return Study(title, inputs, arms, seeds, device, caveat=caveat)


def expected_seconds(flops: float, device: torch.device, precision: str) -> float:
    """A rough guess, from the rate of one convolution here."""
    batch = 16 if device.type == "cpu" else 512
    layer = nn.Conv2d(128, 128, 3, padding=1).to(device)
    images = torch.ones(batch, 16, 16, 128, device=device).permute(0, 3, 1, 2)
    with torch.no_grad(), autocast(device, precision):
        for repeats in (2, 20):  # The first round warms up.
            started = perf_counter()
            for _ in range(repeats):
                layer(images)
            synchronize(device)
    rate = repeats * 2 * images.numel() * layer.weight[0].numel() / (perf_counter() - started)
    return flops / (0.6 * rate)  # Whole steps reach about this share of it.


def _select(rows: Sequence[Row], only: Sequence[str]) -> list[Row]:
    names = [row.name for row in rows]
    for name in only:
        if name not in names:
            raise InputError(f"--only: there is no row '{name}'. The rows: {some(names, 10)}.")
    return [row for row in rows if not only or row.name in only]


def _size_for(side: float, recipe: Recipe) -> int:
    """The data's own size, within reason. Stage sizes are shares of it."""
    if recipe.margin > 1:
        return min(int(recipe.size), round(side / recipe.margin))
    return min(max(round(side), 32), 64)


def _nearest_set(form: str, selection: Selection) -> str:
    if form == "imagenet":
        return form
    return "cifar100" if len(selection.listing.classes) >= 50 else "cifar10"


def _is_the_papers_data(name: str, selection: Selection) -> bool:
    """By class names and counts, so that a folder copy counts as the set itself."""
    classes, listing = selection.listing.classes, selection.listing
    found = len(classes), len(listing.split("train")), len(listing.split("eval"))
    if name == "imagenet":
        return found[0] == 200 and found[1] > 240_000 and found[2] == 10_000
    expected = {
        "cifar10": ("airplane", 10, 50_000, 10_000),
        "cifar100": ("apple", 100, 50_000, 10_000),
        "imagenette": ("n01440764", 10, 9469, 3925),
    }
    return (classes[0], *found) == expected[name]
