"""Whether a developmental schedule buys robustness or a bias for shape, at equal FLOPs.

Scores are on images held out of the training split, as a recipe may be chosen by them. Attacks are
left out: they would take four times as long as the training.
"""

from pathlib import Path

from common import arguments

import neonate
from neonate.data.decoded_sets import decode_all
from neonate.data.items import Item
from neonate.devices import autocast
from neonate.files import write_csv
from neonate.recipe.loading import as_table, load_recipe
from neonate.studies.probes import mean_corruption_error, robustness
from neonate.studies.shape_bias import drawn_shape_bias

(paper,) = as_table(load_recipe("jaiswal-cifar"))["phases"]
SCHEDULES = {
    "refining": {"init": "none", "schedule": paper["schedule"]},
    "infant-vision": {"recipe": "infant-vision"},
    "blur-replay": {"recipe": "blur-replay"},
}
ARMS = {"static": {"init": "none", "schedule.stages": [{}]}}
for name, settings in SCHEDULES.items():
    ARMS |= {name: settings, f"{name}-random-order": settings | {"schedule.order": "random"}}
ARMS["shipped-weights"] = {"init": "developmental-1", "hurry": False}

options = arguments(
    __doc__, set="cifar10", per_class=100, holdout=0.02, seeds=5, arms=list(ARMS), out="runs"
)
data = options.data / options.set / "train"
result = neonate.compare(
    data,
    {name: ARMS[name] for name in options.arms},
    seeds=options.seeds,
    equal="flops",
    per_class=options.per_class,
    settings={"size": 48, "epochs": 24, "monitor": "off", "data.holdout": options.holdout},
    out=Path(options.out, f"robustness-{options.set}"),
)


def probed(run):
    model, recipe = neonate.load(run), load_recipe(run / "recipe.toml")
    held = (row for row in run.table("images.csv") if row["split"] == "eval")
    items = [Item(row["path"], Path(row["path"]), row["label"]) for row in held]
    # In the precision of training, which halves the time. The corruptions stay in fp32.
    model.model.forward = autocast(model.device, recipe.precision)(model.model.forward)
    accuracies = robustness(model, decode_all(items, model.spec, False).images, attacked=False)
    error, bias = mean_corruption_error(accuracies), drawn_shape_bias(model).share
    return {"corruption_error": error, "shape_bias": bias} | accuracies


rows = [
    row | probed(run)
    for arm in result.arms
    for run, row in zip(arm.runs, arm.run_rows(), strict=True)
]
write_csv(result.folder / "probes.csv", list(rows[0]), rows)
