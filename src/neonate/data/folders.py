"""Listing a folder of class folders, or a flat folder whose file names hold the labels."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from neonate.data.items import SPLITS, Item, Listing, Skipped, tidy
from neonate.errors import InputError, some

EXTENSIONS = tuple(
    f".{extension}"
    for extension in [
        "jpg",
        "jpeg",
        "jpe",
        "jfif",
        "mpo",
        "png",
        "webp",
        "tif",
        "tiff",
        "bmp",
        "gif",
        "avif",
        "heic",
        "heif",
        "ppm",
        "pgm",
        "pbm",
        "pnm",
        "jp2",
    ]
)


def is_image_name(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def find_images(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Image files at any depth, in a fixed order. Links are followed, but not in a circle."""
    real = folder.resolve()
    if real in above:
        return
    folders, files = _entries(folder)
    yield from files
    for inner in folders:
        yield from find_images(inner, above | {real})


def list_folder(root: Path, label_pattern: str | None = None) -> Listing:
    listing = Listing([], [])
    splits = _split_folders(root, flat=label_pattern is not None)
    if root not in splits.values():
        strays = [each for each in _entries(root)[0] if each not in splits.values()]
        listing.skipped += [
            Skipped(str(each), "not a train, val or test folder") for each in strays
        ]
    for split, folder in splits.items():
        if label_pattern is None:
            class_folders, loose = _entries(folder)
            listing.skipped += [Skipped(str(path), "not in a class folder") for path in loose]
            above = frozenset({root.resolve(), folder.resolve()})
            found = [
                (path, each.name) for each in class_folders for path in find_images(each, above)
            ]
            names = [each.name for each in class_folders]
        else:
            found = [
                (path, extract(label_pattern, path, "--label-pattern"))
                for path in find_images(folder)
            ]
            names = [label for _, label in found]
        listing.items += [Item(str(path), path, tidy(label), split) for path, label in found]
        if split == "train":
            listing.classes = sorted(set(map(tidy, names)))
    if not listing.items:
        fix = "Put each class's images in a folder of its own"
        if _entries(root)[1]:
            fix += ", or take labels from the file names with --label-pattern"
        raise InputError(f"No labelled images in '{root}'. {fix}.")
    return listing


def extract(pattern: str, path: Path, option: str, whole_path: bool = False) -> str:
    """The pattern's first group, or its whole match, in the file's name or else its path."""
    match = re.search(pattern, path.name)
    if not match and whole_path:
        match = re.search(pattern, path.as_posix())
    if not match or not (found := match[1 if match.re.groups else 0]):
        raise InputError(
            f"{option} '{pattern}' does not match '{path}'. It must match every image."
        )
    return found


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folders and image files directly inside, without what operating systems leave there."""
    try:
        with os.scandir(folder) as scan:
            entries = [each for each in scan if each.name[0] != "." and each.name != "__MACOSX"]
    except OSError as error:
        raise InputError(f"Cannot list '{folder}': {error.strerror}.") from None
    entries.sort(key=lambda each: each.name)
    return (
        [folder / each.name for each in entries if each.is_dir()],
        [folder / each.name for each in entries if is_image_name(each.name) and not each.is_dir()],
    )


def _split_folders(root: Path, flat: bool) -> dict[str, Path]:
    """The folder of each split. A class can be called `train` too, so the contents decide."""
    folders, _ = _entries(root)
    named = [folder for folder in folders if folder.name.lower() in SPLITS]
    if not named or not (flat or any(_entries(folder)[0] for folder in named)):
        if len(named) > 1 and named == folders:
            raise InputError(
                f"The splits in '{root}' hold no class folders. Put each class's images in a "
                "folder of its own, or take labels from the file names with --label-pattern."
            )
        _refuse_misnamed_splits(root, folders)
        return {"train": root}
    others = [each.name for each in folders if each not in named and next(find_images(each), None)]
    if len(named) == 1 and others:
        if _entries(named[0])[1] and not flat:
            return {"train": root}
        raise InputError(
            f"In '{root}', '{named[0].name}' looks like a split but {some(others)} like classes. "
            f"If it is a split, give '{named[0]}' as the data; if it is a class, rename it."
        )
    splits = {SPLITS[folder.name.lower()]: folder for folder in named}
    if len(splits) < len(named):
        names = some(folder.name for folder in named)
        raise InputError(f"'{root}' has two folders for one split among {names}. Keep one.")
    return splits


def _refuse_misnamed_splits(root: Path, folders: list[Path]) -> None:
    """`seg_train` beside `seg_test` would otherwise be learned as two classes."""
    nested = [folder.name for folder in folders if re.search("train|test|val", folder.name.lower())]
    nested = [name for name in nested if _entries(root / name)[0] and not _entries(root / name)[1]]
    if len(nested) > 1 and any("train" in name.lower() for name in nested):
        raise InputError(
            f"In '{root}', {some(nested)} look like splits. Name them train, val and test, or give "
            "one as the data and another as --eval."
        )
