"""From whatever the user calls DATA to a list of labelled items."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from neonate.data.folders import extract, list_folder
from neonate.data.items import Listing, tidy
from neonate.data.named import NAMED, list_dataset
from neonate.data.tables import list_table, read_text
from neonate.errors import InputError, some
from neonate.recipe.schema import DataSettings

Data = Any  # A path, a name, or a Dataset of (image, label) pairs.


def list_data(data: Data, settings: DataSettings) -> Listing:
    listing = _list_source(data, settings)
    if pattern := settings.group_pattern:
        listing.items = [
            replace(item, group=tidy(extract(pattern, Path(item.path), "--group-pattern", True)))
            for item in listing.items
        ]
    return listing


def list_other_data(data: Data, settings: DataSettings, classes: Collection[str]) -> Listing:
    """Evaluation data, which need not be laid out as the training data was.

    The options for reading labels and groups are dropped only where they do not fit it.
    """
    labels = dict.fromkeys(("label_pattern", "label_column"))
    groups = dict.fromkeys(("group_pattern", "group_column"))
    for fewer in dict.fromkeys(
        settings.changed(**each) for each in ({}, labels, groups, labels | groups)
    ):
        with suppress(InputError):
            listing = list_data(data, fewer)
            if any(item.label in classes for item in listing.items):
                return listing
    return list_data(data, settings)


def read_class_names(path: Path) -> list[str]:
    """A file with one class name a line."""
    if not path.is_file():
        raise InputError(f"--classes: there is no file '{path}'.")
    return [name for line in read_text(path).splitlines() if (name := tidy(line))]


def _list_source(data: Data, settings: DataSettings) -> Listing:
    path = Path(data).expanduser() if isinstance(data, str | PathLike) else None
    if (settings.label_column or settings.group_column) and not (path and path.is_file()):
        raise InputError("--label-column and --group-column are for a table, and DATA is not one.")
    if settings.label_pattern and not (path and path.is_dir()):
        raise InputError("--label-pattern is for a folder, and DATA is not one.")
    if path is None:
        return list_dataset(data)
    if path.is_dir():
        return list_folder(path, settings.label_pattern)
    if path.is_file():
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError(f"'{path}' is neither a folder nor a .csv, .tsv or .txt table.")
        return list_table(path, settings.label_column, settings.group_column)
    if data in NAMED:
        return NAMED[str(data)]()
    raise InputError(f"There is no folder or table '{data}'. Named sets: {some(NAMED, 10)}.")
