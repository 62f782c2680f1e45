"""A run's `images.csv`."""

from collections.abc import Sequence
from typing import Any

from neonate.data.items import UNLABELLED
from neonate.files import write_csv
from neonate.pipeline.job import Job
from neonate.runs.run import IMAGES, Run

_COLUMNS = (
    "path",
    "hash",
    "split",
    "label",
    "prediction",
    "probability",
    "pixel_hash",
    "group",
    "patient",
)


def image_rows(job: Job) -> list[dict[str, Any]]:
    if (data := job.data) is None:
        return []
    evaluation = data.evaluation
    splits = {
        "train": data.train.items,
        "eval": evaluation.images.items,
        "left out": evaluation.left_out,
    }
    if data.is_scored_by_folds:
        splits = {"train": splits["train"]}
    if job.unlabelled:
        splits[UNLABELLED] = job.unlabelled.images.items
    return [
        {column: getattr(item, column, None) for column in _COLUMNS} | {"split": split}
        for split, items in splits.items()
        for item in items
    ]


def write_image_table(run: Run, job: Job, predictions: Sequence[dict[str, Any]] = ()) -> None:
    """`predictions` are a task's cells for the evaluation images."""
    rows = image_rows(job)
    scored = job.data.evaluation.images.items if job.data else []
    by_path = {row["path"]: row for row in rows if row["split"] != "left out"}
    for item, cells in zip(scored, predictions, strict=False):
        row = by_path[item.path]
        row["prediction"] = next(iter(cells.values()))
        if "probability" in cells:
            row["probability"] = round(cells["probability"], 4)
    write_csv(run / IMAGES, _COLUMNS, rows)
