"""Which images to label next: those that the model is unsure of, and that are unlike each other.

The features of the least sure are clustered, and each cluster gives its most central image
(Zhdanov 2019).
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.console import say
from neonate.data.items import UNLABELLED, Item
from neonate.data.survey import Survey
from neonate.errors import InputError, some
from neonate.files import write_csv
from neonate.recipe.schema import DataSettings
from neonate.runs.classifier import Classifier, Prediction
from neonate.runs.reading import named_images
from neonate.runs.run import IMAGES, Run
from neonate.runs.seen import seen_by
from neonate.tasks.base import LabelTask

_CANDIDATES = 5  # For each image that is wanted.


def suggestions(
    run: Run, classifier: Classifier, paths: Sequence[Path], count: int
) -> list[Prediction]:
    """The most useful first. The run's labelled images, and their copies, are passed over."""
    if count < 1:
        raise InputError("--count must be at least 1.")
    items = [Item(name, source, "") for name, source in named_images(paths, classifier.spec)]
    trained = seen_by(run)
    known = replace(trained, rows=trained.rows + run.table(IMAGES)).labelled()
    survey = Survey.of(items, classifier.spec, DataSettings(), known)
    for each in survey.decoded.unreadable:
        say(f"Skipped {some([each.path])}: {each.reason}.")
    firsts = {item.picture: item.path for item in reversed(survey.images.items)}
    images = survey.images.where(
        lambda item: item.picture not in survey.seen and firsts[item.picture] == item.path
    )
    if not images:
        raise InputError("The run has a label for each of these images already.")
    unsure = classifier.task.uncertainty(classifier.outputs_for(images))
    unsure, order = unsure.topk(min(len(images), _CANDIDATES * count))
    images = images.select(order.numpy())
    images = images.select(
        _spread_out(classifier.applied_to(images, classifier.model.features), unsure, count)
    )
    answers = classifier.answers_for(images)
    return [Prediction(item.path, **each) for item, each in zip(images.items, answers, strict=True)]


def write_table(
    path: Path, chosen: Sequence[Prediction], task: LabelTask, labelled: Run | None
) -> None:
    column = "tags" if task.reads == "tags" else "label"
    columns = ["path", column, "guess"]
    rows = [
        {"path": each.path, "guess": task.as_label(each.as_dict()), "split": "train"}
        for each in chosen
    ]
    for row in labelled.table(IMAGES) if labelled else ():
        if row["split"] == UNLABELLED:
            continue
        if not Path(row["path"]).is_file():
            raise InputError(
                f"The run's image '{row['path']}' is not here. Go to where it was trained."
            )
        split = "train" if row["split"] == "train" else "test"
        rows.append(
            {"path": row["path"], column: row["label"], "split": split, "group": row["group"]}
        )
    earlier = rows[len(chosen) :]
    columns += ["split"] * any(row["split"] == "test" for row in earlier)
    if any(row["group"] for row in earlier):
        columns.append("group")
    write_csv(path, columns, (row | {"path": os.path.abspath(row["path"])} for row in rows))


def _spread_out(features: Tensor, weights: Tensor, count: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    if len(features) <= count:
        return np.arange(len(features))
    points = F.normalize(features - features.mean(0))
    clusters = KMeans(count, n_init=1, random_state=0).fit(points, sample_weight=weights + 1e-3)
    is_taken = torch.zeros(len(points), dtype=torch.bool)
    for centre in torch.from_numpy(clusters.cluster_centers_).float():
        is_taken[(points @ centre).masked_fill(is_taken, -torch.inf).argmax()] = True
    return is_taken.nonzero()[:, 0].numpy()
