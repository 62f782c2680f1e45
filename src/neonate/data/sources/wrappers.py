"""Getting past what surrounds a data set: an archive, single folders, saved arrays."""

from dataclasses import replace
from pathlib import Path

from neonate.console import say
from neonate.data.items import SPLITS, tidy
from neonate.data.sources.source import Data, Request
from neonate.data.sources.tables import is_table_name
from neonate.data.sources.tree import Folder, Place, is_collection, open_collection
from neonate.errors import some

_MOST_ARRAYS_A_PICTURE = 4


def folder_or_archive(data: Data, request: Request) -> Folder | None:
    return open_collection(data) if isinstance(data, Path) and is_collection(data) else None


def wrapper(data: Data, request: Request) -> Folder | None:
    """The one folder or .zip that holds all the data, as downloads often have."""
    if not isinstance(data, Folder):
        return None
    inner = _only_archive(data) or _wrapped(data, request)
    if inner is None or inner.name.lower() in SPLITS:
        return None
    loose = f" Not used: {some(data.images)}." if data.images else ""
    say(f"Reading '{inner}', which holds all the data.{loose}")
    return inner


def unwrap_split(folder: Folder, request: Request) -> Folder:
    """Where a split's images start: `train/train` for `train`."""
    inner = _wrapped(folder, request)
    return unwrap_split(inner, request) if inner else folder


def without_side_arrays(data: Data, request: Request) -> Folder | None:
    """Among ordinary pictures, .npy files are labels, masks or features."""
    if not isinstance(data, Folder):
        return None
    files = list(data.all_images())
    arrays = list(filter(_is_array, files))
    pictures = len(files) - len(arrays)
    # One picture among arrays is a preview.
    if not arrays or pictures < max(2, len(arrays) / _MOST_ARRAYS_A_PICTURE):
        return None
    say(f"Not used, since the images are in other formats: {some(arrays, 3)}.")
    return _drop_arrays(data)


def _wrapped(folder: Folder, request: Request) -> Folder | None:
    if len(folder.image_folders) != 1:
        return None
    (inner,) = folder.image_folders
    # An empty folder beside it is an empty class, but one of documents is nothing.
    if any(not (each.folders or each.images or each.other_files) for each in folder.folders):
        return None
    if tidy(inner.name) in request.known or (folder.images and request.settings.label_pattern):
        return None
    is_doubled_split = inner.name.lower() == folder.name.lower() and inner.name.lower() in SPLITS
    has_table = any(is_table_name(file.name) for file in inner.other_files)
    return inner if inner.image_folders or has_table or is_doubled_split else None


def _only_archive(folder: Folder) -> Folder | None:
    if folder.images or folder.image_folders:
        return None
    archives = [each for each in folder.other_files if isinstance(each, Path)]
    archives = list(filter(is_collection, archives))
    return open_collection(archives[0]) if len(archives) == 1 else None


def _is_array(file: Place) -> bool:
    return file.name.lower().endswith(".npy")


def _drop_arrays(folder: Folder) -> Folder:
    images = [file for file in folder.images if not _is_array(file)]
    return replace(folder, folders=list(map(_drop_arrays, folder.folders)), images=images)
