"""From a table's rows to items."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from neonate.console import say
from neonate.data.items import SPLITS, Item, Listing, Skipped
from neonate.data.sources.source import Data, Request
from neonate.data.sources.tables.finder import Finder
from neonate.data.sources.tables.groups import read_groups
from neonate.data.sources.tables.labels import read_labels
from neonate.data.sources.tables.reading import TABLE_EXTENSIONS, read_table, table_of
from neonate.data.sources.tables.roles import find_roles
from neonate.data.sources.tables.table import Row, Table
from neonate.data.sources.targets import tagged
from neonate.data.sources.tree import Place, is_image_name
from neonate.errors import InputError, some

_SAMPLE = 50  # Rows that are enough to tell whether paths start at the table.


def table_file(data: Data, request: Request) -> Listing | None:
    if not (isinstance(data, Path) and data.suffix.lower() in TABLE_EXTENSIONS and data.is_file()):
        return None
    request.refuse_pattern()
    return list_table(read_table(data, Finder(data.parent)), request)


def list_cells(rows: list[list[Any]], name: str, request: Request) -> Listing:
    """A table in memory. Its paths start at the current folder."""
    return list_table(table_of(rows, name, Finder(Path())), request)


def list_table(table: Table, request: Request) -> Listing:
    files = _find_files(table)
    # A row of units or totals says nothing about what a column holds.
    plain_rows = [row for row in table.rows if row in files or not row.cells[table.paths]]
    roles = find_roles(replace(table, rows=plain_rows), request)
    splits = _read_splits(table, list(files), roles.split)
    task, labels = read_labels(table, splits, roles.labels, request)
    rows = list(labels)
    if not rows:
        raise InputError(f"No row of {table.name} has a label. Fill in the label column.")
    _mention_near_twins({name for each in labels.values() for name in each})
    groups = {} if roles.group is None else read_groups(table, roles.group, rows)

    found: dict[tuple[str, str], tuple[Item, list[str]]] = {}
    for row in rows:
        if splits[row] not in SPLITS:
            raise InputError(f"{row}: the split is '{splits[row]}'. Use train, val or test.")
        label = "" if task == "tags" else labels[row][0]
        item = Item(str(files[row]), files[row], label, splits[row], groups.get(row, ""))
        earlier, tags = found.setdefault((item.split, item.path), (item, []))
        tags += labels[row]  # An image may have a row for each of its tags.
        if earlier.label != label:
            raise InputError(
                f"{row}: '{row.cells[table.paths]}' is both '{earlier.label}' and '{label}'. "
                "Give each image one label, or use --task tags."
            )
    items = [item for item, _ in found.values()]
    skipped = [_why_skipped(row, files.get(row)) for row in table.rows if row not in labels]
    blank = [
        Item(str(file), file, "", group=groups.get(row, ""))
        for row, file in files.items()
        if row not in labels and splits[row] in ("train", "")
    ]
    if task == "tags":
        listing = tagged(items, [tags for _, tags in found.values()])
    else:
        listing = Listing(items, [], task=task) if task == "number" else Listing.of(items)
    return replace(listing, skipped=skipped, blank=blank)


def _mention_near_twins(names: set[str]) -> None:
    """They stay apart, since `a` and `A` are rightly two classes of letters."""
    spellings = Counter(name.casefold().rstrip(".") for name in names)
    if twins := [name for name in names if spellings[name.casefold().rstrip(".")] > 1]:
        listed = some(sorted(twins, key=str.casefold), 6)
        say(f"These count as different labels: {listed}. If they are one, spell them alike.")


def _why_skipped(row: Row, file: Place | None) -> Skipped:
    missing = "label" if file else "path"
    return Skipped(str(file or row.sheet.path), f"no {missing} in row {row.number}")


def _find_files(table: Table) -> dict[Row, Place]:
    """The image of each row that names one. One that is missing will count as unreadable."""
    files = {}
    for sheet, rows in groupby(table.rows, lambda row: row.sheet):
        cells = {row: cell for row in rows if (cell := row.cells[table.paths])}
        sample = list(cells.values())[:: len(cells) // _SAMPLE + 1]
        # Then a missing file must not be replaced by its namesake in another folder.
        start_here = sum(map(sheet.finder.exists_as_written, sample)) > len(sample) / 2
        for row, cell in cells.items():
            signs = (start_here, is_image_name(cell))  # That the cell is a whole path.
            if all(signs) or (any(signs) and sheet.finder.exists_as_written(cell)):
                matches = [sheet.finder.as_written(cell)]
            else:
                matches = sheet.finder.matches(cell)
            if len(matches) > 1:
                raise InputError(
                    f"{row}: '{cell}' fits several files: {some(matches)}. "
                    "Write the folder and the extension in the table, or move the others away."
                )
            if matches:
                files[row] = matches[0]
            elif re.search(r"[\d./\\]", cell):  # Unlike "Total" under the last row.
                files[row] = sheet.finder.as_written(cell)
    return files


def _read_splits(table: Table, rows: list[Row], column: int | None) -> dict[Row, str]:
    """By the column, else by the sheet, else by the paths. A word that is no split is kept."""
    if column is not None:
        words = {row: row.cells[column] or row.sheet.split or "" for row in rows}
        return {row: SPLITS.get(word.lower(), word) for row, word in words.items()}
    if not any(row.sheet.split for row in rows):
        by_path = {row: _split_in_path(row.cells[table.paths]) for row in rows}
        splits = set(by_path.values())
        if "train" in splits and len(splits) > 1 and "" not in splits:
            say(f"Using the splits that the paths in {table.name} name.")
            return by_path
    return {row: row.sheet.split or "train" for row in rows}


def _split_in_path(cell: str) -> str:
    folders = cell.lower().replace("\\", "/").split("/")[:-1]
    return next((SPLITS[name] for name in folders if name in SPLITS), "")
