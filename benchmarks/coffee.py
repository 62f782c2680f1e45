"""Tags and a number on the coffee leaves with no tuning flags, beside an ImageNet ResNet-18.

Each task is one `neonate train` on the published table. Arms of one seed share their split.
"""

import numpy as np
from common import arguments, kept_run, mean_of, spread

from neonate.files import read_csv

DISEASES = [
    word for name in ("miner", "rust", "phoma", "cercospora") for word in ("--label-column", name)
]
SEVERITY = ["--label-column", "severity"]
options = arguments(
    __doc__,
    seeds=[0, 1, 2],
    arms=["tags", "number", "classes", "tags-resnet", "number-resnet"],
    resnet_epochs=6,
    out="runs",
)
RESNET = ["--init", "imagenet", "--size", "176x88", "--epochs", options.resnet_epochs]
ARMS = {
    "tags": DISEASES,
    "number": [*SEVERITY, "--task", "number"],
    "classes": [*SEVERITY, "--task", "classes"],
    "tags-resnet": [*DISEASES, *RESNET],
    "number-resnet": [*SEVERITY, "--task", "number", *RESNET],
}


def error_of(run):
    """The mean absolute error, whether the grades were learned as a number or as classes."""
    rows = [row for row in read_csv(run["folder"] / "images.csv") if row["split"] == "eval"]
    return np.mean([abs(float(row["label"]) - float(row["prediction"])) for row in rows])


for arm in options.arms:
    runs = [
        kept_run(
            options.data / "coffee/dataset-full.csv", options.out, f"coffee-{arm}", seed, *ARMS[arm]
        )
        for seed in options.seeds
    ]
    keys = ("macro_f1", "mean_average_precision", "r2", "interval_coverage", "median_mae")
    scores = [f"{key} {mean_of(runs, key, 3)}" for key in keys if key in runs[0]]
    if runs[0]["task"] != "tags":
        scores.append(f"mae {spread(list(map(error_of, runs)), 3)}")
    print(f"{arm}: {', '.join(scores)}; {mean_of(runs, 'total_seconds', 0)} s", flush=True)
