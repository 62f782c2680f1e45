"""Images with a list of labels, pandas tables and Hugging Face data sets.

They are known by what they can do, so none of those libraries is imported.
"""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neonate.data.items import SPLITS, Item, Listing, tidy
from neonate.data.sources.dataset import listing_of
from neonate.data.sources.source import Data, Request
from neonate.data.sources.tables import list_cells
from neonate.data.sources.tables.headings import role_of
from neonate.errors import InputError, some


def images_and_labels(data: Data, request: Request) -> Listing | None:
    if not (isinstance(data, tuple) and len(data) == 2) or any(
        isinstance(x, tuple) and len(x) == 2 for x in data
    ):
        return None  # Two pairs are a Dataset.
    request.refuse_columns()
    request.refuse_pattern()
    if any(isinstance(each, str | PathLike) or not hasattr(each, "__len__") for each in data):
        raise InputError("With labels, give the images as a list or an array, one for each label.")
    names = list(data[1].columns) if hasattr(data[1], "columns") else []
    images, labels = (each.to_numpy() if hasattr(each, "iloc") else each for each in data)
    if len(images) != len(labels):
        raise InputError(f"There are {len(images)} images and {len(labels)} labels.")
    if len(names) == 1:
        names, labels = [], labels[:, 0]
    return listing_of(
        lambda index: images[index], list(labels), names or None, request.task, _paths(images)
    )


def data_frame(data: Data, request: Request) -> Listing | None:
    """Its images are paths from the current folder, or pictures or arrays."""
    if not hasattr(data, "iloc"):
        return None
    request.refuse_pattern()
    columns = {str(name): list(column) for name, column in data.items()} if data.ndim == 2 else {}
    for name, cells in columns.items():
        if cells and (hasattr(cells[0], "getbands") or np.ndim(cells[0]) >= 2):
            return _from_columns(columns, name, None, request)
    rows = data.astype(object).where(data.notna(), None).to_numpy().tolist() if columns else []
    return list_cells([list(columns), *rows], "the DataFrame", request)


def hugging_face(data: Data, request: Request) -> Listing | None:
    if (
        isinstance(data, Mapping)
        and data
        and all(hasattr(each, "features") for each in data.values())
    ):
        if stray := [name for name in data if name.lower() not in SPLITS]:
            raise InputError(
                f"Split {some(stray)} is not train, validation or test. Pass one split."
            )
        parts = {name: hugging_face(each, request) for name, each in data.items()}
        items = [
            replace(item, split=SPLITS[name.lower()], path=f"{name} {item.path}")
            for name, listing in parts.items()
            for item in (listing.items if listing else ())
        ]
        first = next((x for name, x in parts.items() if SPLITS[name.lower()] == "train"), None)
        return replace(first or Listing.of(items), items=items)
    if not (hasattr(data, "features") and hasattr(data, "select_columns")):
        return None
    request.refuse_pattern()
    pictures = [name for name, kind in data.features.items() if type(kind).__name__ == "Image"]
    if len(pictures) != 1 or not hasattr(data, "__len__"):
        raise InputError("The data set must have one Image column, and must not be streamed.")
    return _from_columns(
        {name: _Column(data, name) for name in data.features}, pictures[0], data.features, request
    )


class _Column:
    """Read a cell at a time, so that no image is decoded before it is needed."""

    def __init__(self, data: Any, name: str) -> None:
        self._rows, self._name = data.select_columns([name]).with_format(None), name

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int | slice) -> Any:
        return self._rows[index][self._name]


def _from_columns(columns: Mapping[str, Any], images: str, kinds: Any, request: Request) -> Listing:
    others = [name for name in columns if name != images]
    named = [name for name in others if role_of(name) in ("label", "tags")]
    chosen = request.label_columns or named or [name for name in others if not role_of(name)]
    if len(chosen) != 1 or chosen[0] not in others:
        raise InputError(f"Give one of {some(others, 20)} as --label-column.")
    labels, kind = columns[chosen[0]][:], (kinds or {}).get(chosen[0])
    if names := getattr(getattr(kind, "feature", None), "names", None):  # Lists of classes.
        labels, names = [[names[number] for number in each] for each in labels], None
    elif names := getattr(kind, "names", None):
        labels = [None if number == -1 else number for number in labels]  # As in a test split.
    elif request.task != "classes" and role_of(chosen[0]) == "tags" and isinstance(labels[0], str):
        raise InputError(f"Beside a column of images, give '{chosen[0]}' as lists of names.")
    listing = listing_of(columns[images].__getitem__, labels, names, request.task)
    group = request.settings.group_column or next(
        (x for x in others if role_of(x) == "group"), None
    )
    split = next((name for name in others if role_of(name) == "split"), None)
    if group is not None and group not in others:
        request.do_without_groups(f"There is no column '{group}'.", "--group-column")
        group = None
    cells = {
        name: [tidy(str(cell)) for cell in columns[name][:]] for name in (group, split) if name
    }

    def placed(item: Item) -> Item:
        row = int(item.path.removeprefix("dataset[").removesuffix("]"))
        if split and cells[split][row].lower() not in SPLITS:
            raise InputError(
                f"Row {row}: the split is '{cells[split][row]}'. Use train, val or test."
            )
        if group and cells[group][row] in ("", "nan", "None", "<NA>"):
            raise InputError(f"Row {row} has no '{group}'. Give every image its group.")
        side = SPLITS[cells[split][row].lower()] if split else item.split
        return replace(item, split=side, group=cells[group][row] if group else "")

    return replace(listing, items=list(map(placed, listing.items)))


def _paths(images: Any) -> list[Path] | None:
    are_paths = len(images) and isinstance(images[0], str | PathLike)
    return [Path(each) for each in images] if are_paths else None
