"""A PyTorch `Dataset` of (image, label) pairs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from neonate.data.items import Item, Listing, Skipped, in_order, tidy
from neonate.data.sources.source import Data, Request
from neonate.data.sources.tables.inference import MOST_FEW
from neonate.data.sources.targets import from_class_names, relabelled, tagged
from neonate.data.sources.tree import Folder
from neonate.errors import InputError, some


def dataset(data: Data, request: Request) -> Listing | None:
    """Numbered classes keep their order."""
    if isinstance(data, str | Path | Folder):
        return None
    request.refuse_columns()
    request.refuse_pattern()
    lock = Lock()  # Users' data sets are written for one thread a process.

    def picture(index: int) -> Any:
        with lock:
            return data[index][0]

    labels = _labels(data)
    items = [Item(f"dataset[{index}]", partial(picture, index), "") for index in range(len(data))]
    if len({np.shape(label) for label in labels.values()}) > 1:
        raise InputError("The Dataset's labels differ in length. Give tags as vectors of 0 and 1.")
    if any(isinstance(label, list) for label in labels.values()):
        return _from_vectors(data, items, labels, request.task)
    distinct = sorted(set(labels.values()))
    names = _class_names(data, distinct)
    items = relabelled(items, [names.get(labels.get(index), "") for index in range(len(items))])
    is_text = all(isinstance(label, str) for label in distinct)
    listing = Listing(items, in_order(names.values()) if is_text else list(names.values()))
    if request.task == "auto" and _are_measures(distinct):
        return from_class_names(listing, "number")
    return listing


def _labels(data: Any) -> dict[int, Any]:
    """By index, as plain values or lists."""
    labels = {}
    try:
        for index in range(len(data)):
            with suppress(OSError):  # Decoding will fail too, and list it as unreadable.
                label = np.asarray(data[index][1])
                labels[index] = label.item() if label.size == 1 else label.tolist()
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The data must be a path, a name, or a Dataset of (image, label) pairs: {error}."
        ) from error
    return labels


def _are_measures(distinct: Sequence[Any]) -> bool:
    """A few whole floats are classes, as a binary loss wants them."""
    floats = [label for label in distinct if isinstance(label, float)]
    return len(floats) > MOST_FEW or not all(label.is_integer() for label in floats)


def _from_vectors(data: Any, items: list[Item], labels: dict[int, Any], task: str) -> Listing:
    vectors = np.array(list(labels.values()))
    if vectors.ndim != 2 or not np.isin(vectors, (0, 1)).all() or task == "number":
        raise InputError(
            "A Dataset's label is a class, one number, or for tags a vector of 0 and 1."
        )
    names = list(_class_names(data, range(vectors.shape[1])).values())
    tags = [[names[index] for index in vector.nonzero()[0]] for vector in vectors]
    skipped = [
        Skipped(item.path, "unreadable") for at, item in enumerate(items) if at not in labels
    ]
    listing = replace(tagged([items[index] for index in labels], tags, names), skipped=skipped)
    is_one_hot = all(len(each) == 1 for each in tags)
    if task == "classes" and not is_one_hot:
        raise InputError("The Dataset's vectors do not each have one 1. Use the task 'tags'.")
    return replace(listing, task="classes") if is_one_hot and task != "tags" else listing


def _class_names(data: Any, labels: Sequence[Any]) -> dict[Any, str]:
    while hasattr(data, "dataset"):  # a Subset
        data = data.dataset
    if not hasattr(data, "classes") or not all(isinstance(label, int) for label in labels):
        return {label: tidy(str(label)) for label in labels}
    if stray := [label for label in labels if not 0 <= label < len(data.classes)]:
        raise InputError(
            f"The Dataset has label {some(stray)}, which is no index into its classes."
        )
    return {label: tidy(str(data.classes[label])) for label in labels}
