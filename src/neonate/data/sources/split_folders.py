"""Telling folders called train, val and test from classes."""

import re
from collections.abc import Iterable

from neonate.data.items import SPLITS, Skipped
from neonate.data.sources.tree import Folder
from neonate.errors import InputError, some


def named_like_splits(folders: Iterable[Folder]) -> list[Folder]:
    return [folder for folder in folders if folder.name.lower() in SPLITS]


def by_split(parent: Folder) -> dict[str, Folder]:
    named = named_like_splits(parent.folders)
    splits = {SPLITS[folder.name.lower()]: folder for folder in named}
    if len(splits) < len(named):
        names = some(folder.name for folder in named)
        raise InputError(f"'{parent}' has two folders for one split among {names}. Keep one.")
    return splits


def not_splits(parent: Folder) -> list[Skipped]:
    strays = [each for each in parent.folders if each.name.lower() not in SPLITS]
    return [Skipped(str(each), "not a train, val or test folder") for each in strays]


def find_splits(root: Folder, flat: bool) -> tuple[dict[str, Folder], list[Skipped]]:
    """The folder of each split. A class can be called `train` too, so the contents decide.

    With `flat`, a split need not hold class folders.
    """
    named = named_like_splits(root.folders)
    if not named or not (flat or any(folder.folders for folder in named)):
        if len(named) > 1 and len(named) == len(root.folders):
            raise InputError(
                f"The splits in '{root}' hold no class folders. Put each class's images in a "
                "folder of its own, give a label table, or take labels from the file names with "
                "--label-pattern."
            )
        _refuse_misnamed_splits(root)
        return {"train": root}, []
    others = [each.name for each in root.image_folders if each.name.lower() not in SPLITS]
    if len(named) == 1 and others:
        if named[0].images and not flat:
            return {"train": root}, []
        raise InputError(
            f"In '{root}', '{named[0].name}' looks like a split but {some(others)} like classes. "
            f"If it is a split, give '{named[0]}' as the data; if it is a class, rename it."
        )
    return by_split(root), not_splits(root)


def _refuse_misnamed_splits(root: Folder) -> None:
    """`seg_train` beside `seg_test` would otherwise be learned as two classes."""
    nested = [each.name for each in root.folders if each.folders and not each.images]
    nested = [name for name in nested if re.search("train|test|val", name.lower())]
    if len(nested) > 1 and any("train" in name.lower() for name in nested):
        raise InputError(
            f"In '{root}', {some(nested)} look like splits. Name them train, val and test, or give "
            "one as the data and another as --eval."
        )
