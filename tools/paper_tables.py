"""Write the tables of docs/papers.md from the runs in results/: python tools/paper_tables.py"""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from neonate.files import read_csv
from neonate.studies.papers import TABLES
from neonate.studies.statistics import Estimate, paired_difference

ROOT = Path(__file__).parent.parent
# For each claim: the file and arm that should be better, and those that should be worse.
CLAIMS = {
    "Growth beats a static model": ("table2 growing", "table2 static"),
    "Growth with refining input beats it": ("table2 growing-refining", "table2 static"),
    "Refining input harms a static model": ("table2 static", "table2 refining"),
    "Refining input helps a growing model": ("table2 growing-refining", "table2 growing"),
    "Gradual growth beats abrupt": ("table2 growing", "table2 abrupt"),
    "So it does with refining input": ("table2 growing-refining", "table2 abrupt-refining"),
    "The order matters": ("table2 growing-refining", "table2 growing-random-order"),
    "It is ahead when both have 65% of the epochs": (
        "table2-short growing-refining",
        "table2-short static",
    ),
    "Resolution counts": ("table2 growing-refining", "table3 no-resolution"),
    "Contrast counts": ("table2 growing-refining", "table3 no-contrast"),
    "Saturation counts": ("table2 growing-refining", "table3 no-saturation"),
}
STOCK_CLAIMS = {
    "Refining input helps ResNet-18": ("table5 resnet18-refining", "table5 resnet18-static"),
    "It helps ResNet-50": ("table5 resnet50-refining", "table5 resnet50-static"),
    "It helps DenseNet-121": ("table5 densenet121-refining", "table5 densenet121-static"),
    "It harms VGG-13": ("table5 vgg13-static", "table5 vgg13-refining"),
    **{
        f"It helps ResNet-18 on {title}": (f"{name} resnet18-refining", f"{name} resnet18-static")
        for name, title in (("table5-cifar100", "CIFAR-100"), ("table5-imagenette", "Imagenette"))
    },
    "Resolution counts": ("table6 resnet50-refining", "table6 no-resolution"),
    "Contrast counts": ("table6 resnet50-refining", "table6 no-contrast"),
    "Saturation counts": ("table6 resnet50-refining", "table6 no-saturation"),
    "Growing kernels help ResNet-50": ("table6 receptive-field", "table6 resnet50-static"),
}
DPT_CLAIMS = {
    "DPT raises the final accuracy": ("dpt dpt", "dpt vanilla"),
    "Edges add to the shapes": ("dpt dpt", "dpt no-edges"),
    "Shapes add to the edges": ("dpt dpt", "dpt no-shapes"),
    "Shapes alone raise it": ("dpt no-edges", "dpt vanilla"),
    "Edges alone raise it": ("dpt no-shapes", "dpt vanilla"),
}
# The ending of a file's name, for each of the paper's sets. Imagenette stands in for ImageNetH200.
SETS = ("", "-cifar100", "-imagenette")
runs = defaultdict(dict)  # By "file arm", and then by seed.
for path in sorted((ROOT / "results").glob("*.csv")):
    for row in read_csv(path):
        runs[f"{path.stem} {row['arm']}"][row["seed"]] = row
published = {
    f"{name}{ending} {row.name}": figure
    for name, rows in TABLES.items()
    for row in rows
    for ending, figure in zip(SETS, row.published, strict=False)
}


def column(key, name, seeds=None):
    return [float(runs[key][seed][name]) for seed in seeds or runs[key]]


def claims(pairs):
    yield "Claim", "Paper", "Here", "Seeds", "Smallest effect it could see", "Verdict"
    for claim, pair in pairs.items():
        if not (seeds := sorted(runs[pair[0]].keys() & runs[pair[1]].keys())):
            continue
        found = paired_difference(*(column(key, "accuracy", seeds) for key in pair))
        theirs = published[pair[0]] - published[pair[1]] if published.keys() >= set(pair) else None
        # It fails only if the interval also rules out the paper's own effect.
        fails = 100 * (found.mean + found.margin) < (theirs or 0)
        verdict = (
            "Held"
            if found.mean > found.margin
            else "Did not hold"
            if fails
            else "Too small to tell"
        )
        paper = "" if theirs is None else f"{theirs:+.2f}"
        yield claim, paper, found.shown("+"), len(seeds), f"{100 * found.detectable:.1f}", verdict


def arms(name):
    yield "Arm", "Paper", "Accuracy", "Training accuracy", "TFLOPs"
    for key in [key for key in runs if key.split()[0] == name and runs[key]]:
        accuracy = Estimate.of(column(key, "accuracy")).shown()
        fit, flops = (fmean(column(key, each)) for each in ("train_accuracy", "train_flops"))
        paper = f"{published[key]:.2f}" if key in published else ""
        yield f"`{key.split()[1]}`", paper, accuracy, f"{100 * fit:.1f}", f"{flops / 1e12:.1f}"


def robustness(name):
    """The first arm's scores, and the others' differences from it."""
    yield "Arm", "Accuracy", "Mean corruption error", "Shape bias", "TFLOPs"
    first, *others = (key for key in runs if key.split()[0] == name)
    scores = ("accuracy", "corruption_error", "shape_bias")
    for key in (first, *others):
        cells = [
            Estimate.of(column(key, each)).shown()
            if key == first
            else paired_difference(column(key, each), column(first, each)).shown("+")
            for each in scores
        ]
        yield f"`{key.split()[1]}`", *cells, f"{fmean(column(key, 'train_flops')) / 1e12:.1f}"


def filled(marker):
    name = marker[1]
    lists = {"claims": CLAIMS, "stock-claims": STOCK_CLAIMS, "dpt-claims": DPT_CLAIMS}
    table = robustness if name.startswith("robustness") else arms
    header, *rows = claims(lists[name]) if name in lists else table(name)
    lines = [
        "| " + " | ".join(map(str, row)) + " |\n" for row in (header, ["---"] * len(header), *rows)
    ]
    return f"<!-- results: {marker[1]} -->\n{''.join(lines)}"


if __name__ == "__main__":
    page = ROOT / "docs/papers.md"
    page.write_text(
        re.sub(r"<!-- results: (\S+) -->\n(\|.*\n)*", filled, page.read_text("utf-8")), "utf-8"
    )
