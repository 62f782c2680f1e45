"""A PyTorch `Dataset` of (image, label) pairs."""

from collections.abc import Callable, Sequence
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

_KINDS = "A label is a class, one number, or for tags a list of names or a vector of 0 and 1."


def dataset(data: Data, request: Request) -> Listing | None:
    """Numbered classes keep their order."""
    if isinstance(data, str | Path | Folder):
        return None
    request.refuse_columns()
    request.refuse_pattern()
    owner = data
    while hasattr(owner, "dataset"):  # a Subset
        owner = owner.dataset
    return listing_of(
        lambda index: data[index][0], _labels(data), getattr(owner, "classes", None), request.task
    )


def listing_of(
    picture: Callable[[int], Any],
    labels: Sequence[Any],
    classes: Sequence[Any] | None,
    task: str,
    files: Sequence[Path] | None = None,
) -> Listing:
    """`classes` name numbered labels. An image whose label is None or NaN is skipped."""
    lock = Lock()  # Users' data sets are written for one thread a process.

    def locked(index: int) -> Any:
        with lock:
            return picture(index)

    every = [Item(str(file), file, "") for file in files or ()] or [
        Item(f"dataset[{index}]", partial(locked, index), "") for index in range(len(labels))
    ]
    plain = list(map(_plain, labels))
    skipped = [
        Skipped(item.path, "unreadable, or no label")
        for item, x in zip(every, plain, strict=True)
        if x is None
    ]
    items = [item for item, label in zip(every, plain, strict=True) if label is not None]
    known = [label for label in plain if label is not None]
    if any(isinstance(label, list) for label in known):
        return replace(_from_lists(items, known, classes, task), skipped=skipped)
    distinct = sorted(set(known), key=lambda label: (isinstance(label, str), label))
    names = _class_names(classes, distinct)
    is_text = any(isinstance(label, str) for label in distinct)
    ordered = in_order(names.values()) if is_text else list(names.values())
    listing = Listing(relabelled(items, [names[label] for label in known]), ordered, skipped)
    return (
        from_class_names(listing, "number")
        if task == "auto" and _are_measures(distinct)
        else listing
    )


def _labels(data: Any) -> list[Any]:
    def label(index: int) -> Any:
        with suppress(OSError):  # Its file is lost.
            return data[index][1]

    try:
        return list(map(label, range(len(data))))
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "The data must be a path, a name, a table, images with labels, or a Dataset of "
            f"(image, label) pairs: {error}."
        ) from error


def _plain(label: Any) -> Any:
    """A value, a list, or None."""
    array = np.asarray(sorted(label) if isinstance(label, set) else label)
    if array.size != 1 or (array.ndim and array.dtype.kind in "UO"):
        return array.tolist()
    value = array.item()
    return (
        value if isinstance(value, str | int | float) and value == value and value != "" else None
    )


def _are_measures(distinct: Sequence[Any]) -> bool:
    """A few whole floats are classes, as a binary loss wants them."""
    floats = [label for label in distinct if isinstance(label, float)]
    return len(floats) > MOST_FEW or not all(label.is_integer() for label in floats)


def _from_lists(
    items: list[Item], labels: list[Any], classes: Sequence[Any] | None, task: str
) -> Listing:
    if all(isinstance(each, list) and all(isinstance(x, str) for x in each) for each in labels):
        listing = tagged(items, [list(map(tidy, each)) for each in labels])
        is_one_each, is_classes = all(len(each) == 1 for each in labels), task == "classes"
    else:
        if len({np.shape(label) for label in labels}) > 1:
            raise InputError(
                "The labels differ in length. Give tags as names, or as vectors of 0 and 1."
            )
        if (vectors := np.array(labels)).ndim != 2 or not np.isin(vectors, (0, 1)).all():
            raise InputError(_KINDS)
        names = list(_class_names(classes, range(vectors.shape[1])).values())
        listing = tagged(
            items, [[names[at] for at in each.nonzero()[0]] for each in vectors], names
        )
        is_one_each = bool((vectors.sum(1) == 1).all())
        is_classes = task == "classes" or (is_one_each and task == "auto")
    if task == "number":
        raise InputError(_KINDS)
    if is_classes and not is_one_each:
        raise InputError("The labels do not each have one 1 or one name. Use the task 'tags'.")
    return replace(listing, task="classes") if is_classes else listing


def _class_names(classes: Sequence[Any] | None, labels: Sequence[Any]) -> dict[Any, str]:
    if classes is None or not all(isinstance(label, int) for label in labels):
        return {label: tidy(str(label)) for label in labels}
    if stray := [label for label in labels if not 0 <= label < len(classes)]:
        raise InputError(
            f"The Dataset has label {some(stray)}, which is no index into its classes."
        )
    return {label: tidy(str(classes[label])) for label in labels}
