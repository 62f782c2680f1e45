"""A folder whose labels are in a table beside the images, or in a table for each split."""

import re
from contextlib import suppress

from neonate.console import say
from neonate.data.items import Listing, Skipped
from neonate.data.sources.source import Data, Request
from neonate.data.sources.split_folders import by_split, named_like_splits
from neonate.data.sources.tables import is_table_name, list_table
from neonate.data.sources.tables.finder import Finder
from neonate.data.sources.tables.headings import split_named_in
from neonate.data.sources.tables.reading import NoRecordsError, read_table
from neonate.data.sources.tables.table import Table, joined
from neonate.data.sources.tree import Folder, Place
from neonate.data.sources.wrappers import unwrap_split
from neonate.errors import InputError, some

_USUAL_NAME = re.compile(r"(metadata|_classes)\.", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"metadata|label|class|train|val|test|list", re.IGNORECASE)
_MOST_TABLES = 20  # More are captions or boxes, one file an image.


def tables_in_folder(data: Data, request: Request) -> Listing | None:
    if not isinstance(data, Folder) or request.settings.label_pattern:
        return None
    wants_table = request.label_columns or request.settings.group_column
    if not wants_table and _has_class_folders(data, request):
        if unused := [file for file in _table_files(data) if not file.name.endswith(".txt")]:
            say(f"The folders give the labels. To use {some(unused, 3)} instead, give it as DATA.")
        return None
    tables, skipped = [], []
    for split, folder in by_split(data).items():
        if found := _tables(folder, split) or _tables(unwrap_split(folder, request), split):
            tables += found
        else:
            skipped.append(Skipped(str(folder), "has no label table"))
    # A table in one split does not hide the table that covers them all.
    if (skipped or not tables) and (at_root := _tables(data)):
        tables, skipped = at_root, []
    if not tables:
        return None
    table = joined(tables)
    say(f"Taking the labels from {table.name}.")
    listing = list_table(table, request)
    listing.skipped += skipped
    return listing


def _has_class_folders(folder: Folder, request: Request) -> bool:
    """`train_images` beside `test_images` are not classes, and nor is `images` alone."""
    names = [each.name for each in folder.image_folders]
    if len(names) > 1 and not all(map(split_named_in, names)):
        return True
    return not request.known.isdisjoint(names) or any(
        _has_class_folders(each, request) for each in named_like_splits(folder.image_folders)
    )


def _table_files(folder: Folder) -> list[Place]:
    files = [file for file in folder.other_files if is_table_name(file.name)]
    if len(files) > _MOST_TABLES:
        files = [file for file in files if _LIKELY_NAME.search(file.name)]
    usual = [file for file in files if _USUAL_NAME.match(file.name)]
    return usual or (files if len(files) <= _MOST_TABLES else [])


def _tables(folder: Folder, split: str | None = None) -> list[Table]:
    """The one table that labels this folder's images, or those named after different splits."""
    finder = Finder(folder.place, folder)
    found = {}
    for file in _table_files(folder):
        with suppress(NoRecordsError):
            table = read_table(file, finder, split or split_named_in(file.name))
            covers_most = len(table.rows) > len(list(folder.all_images())) / 2
            finds_some = any(map(finder.matches, table.cells(table.paths)))
            if finds_some and (table.plainly_names_images or covers_most):
                found[file.name] = table
    splits = set(map(split_named_in, found)) - {None}
    if len(found) > 1 and (split or len(splits) < len(found)):
        raise InputError(
            f"'{folder}' has several label tables: {some(found)}. Give one as DATA, or keep one."
        )
    return list(found.values())
