"""Finding the table among a file's cells: its column of images, its header and its rows."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from neonate.data.sources.numbers import readings
from neonate.data.sources.tables import formats
from neonate.data.sources.tables.finder import Finder
from neonate.data.sources.tables.formats import Cells, NamesImage, is_record
from neonate.data.sources.tables.headings import count_headings, role_of, split_named_in
from neonate.data.sources.tables.table import Row, Sheet, Table, joined
from neonate.data.sources.text import read_text
from neonate.data.sources.tree import Place, is_image_name
from neonate.errors import InputError, some

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".jsonl", *_WORKBOOKS)
# Documents, Kaggle's made-up answers, and Excel's lock files.
_NOT_LABELS = re.compile(r"readme|licen[cs]e|citation|submission|^~\$", re.IGNORECASE)
_FILE_LIKE = re.compile(r"\.\w{2,5}$")
_MOST_ROWS_ABOVE = 50  # A header is looked for among this many first rows.


class NoRecordsError(InputError):
    """The file is not a label table."""


def is_table_name(name: str) -> bool:
    """Whether a file of this name, found among images, may hold their labels."""
    return name.lower().endswith(TABLE_EXTENSIONS) and not _NOT_LABELS.search(name)


def read_table(file: Place, finder: Finder, split: str | None = None) -> Table:
    sheet = Sheet(str(file), f"'{file}'", finder, split)
    if file.name.lower().endswith(_WORKBOOKS):
        table = _from_sheets(formats.from_workbook(file), sheet)
    elif file.name.lower().endswith(".jsonl"):
        cells = formats.from_json_lines(read_text(file), file)
        table = _find_table(lambda _: cells, sheet, first_number=0)
    else:
        table = _find_table(partial(formats.from_text, read_text(file), file), sheet)
    if table is None:
        raise NoRecordsError(
            f"'{file}' has no row with an image's file name and a label. It needs a column of "
            "labels, and one of paths such as 'images/001.jpg' or of the ids of images below it."
        )
    return table


def table_of(rows: list[list[Any]], name: str, finder: Finder) -> Table:
    """The first row is the header."""
    cells = [list(map(formats.as_text, row)) for row in rows]
    if table := _find_table(lambda _: cells, Sheet(name, name, finder, None), first_number=-1):
        return table
    raise NoRecordsError(f"No row of {name} has an image and a label. It needs a column of each.")


def _from_sheets(sheets: dict[str, Cells], book: Sheet) -> Table | None:
    tables = {}
    for name, cells in sheets.items():
        sheet = book
        if len(sheets) > 1:
            split = split_named_in(name) or book.split
            sheet = replace(book, name=f"{book.name} (sheet '{name}')", split=split)
        if table := _find_table(partial(lambda cells, _: cells, cells), sheet):
            tables[name] = table
    tables = {name: each for name, each in tables.items() if each.plainly_names_images} or tables
    headers = {frozenset(table.keyed_columns()) for table in tables.values()}
    if len(headers) > 1 and not all(map(split_named_in, tables)):
        raise InputError(
            f"{book.name} lists images under different columns in sheets {some(tables)}. "
            "Keep one, hide the others, or give them the same columns."
        )
    return joined(list(tables.values())) if tables else None


def _find_table(
    read: Callable[[NamesImage], Cells], sheet: Sheet, first_number: int = 1
) -> Table | None:
    """Images are known by their extension or, failing that, by the files that cells match."""
    is_id = cache(lambda cell: bool(cell) and bool(sheet.finder.matches(cell)))
    for names_image in (is_image_name, lambda cell: is_image_name(cell) or is_id(cell)):
        cells = read(names_image)
        width = max(map(len, cells), default=0)
        rows = [
            Row(row + [""] * (width - len(row)), number, sheet)
            for number, row in enumerate(cells, first_number)
            if any(row)
        ]
        if (paths := _image_column(rows, names_image)) is not None:
            return _under_header(rows, paths, names_image)
    return None


def _image_column(rows: list[Row], names_image: NamesImage) -> int | None:
    """Counting distinct matches tells ids from labels such as 1 and 2, which match files too."""
    full = [row.cells for row in rows if sum(map(bool, row.cells)) > 1]
    counts = [
        max(sum(map(is_image_name, column)), sum(map(names_image, set(column))))
        for column in zip(*full, strict=True)
    ]
    # A tenth leaves room for a table with a row for each of an id's tags.
    if max(counts, default=0) <= len(full) / 10:
        return None
    likely = [column for column, count in enumerate(counts) if count > max(counts) / 2]
    for role in ("path", "id"):
        top = full[:_MOST_ROWS_ABOVE]
        if named := [c for c in likely if any(role_of(row[c]) == role for row in top)]:
            likely = named
            break
    if len(likely) > 1 and counts.count(max(counts)) == 1 and not any(map(is_image_name, full[-1])):
        likely = [max(likely, key=counts.__getitem__)]
    if len(likely) > 1:
        raise InputError(
            f"In {rows[0].sheet.name}, the images could be named in column "
            f"{some(column + 1 for column in likely)}. Head only the right one 'path'."
        )
    return likely[0]


def _under_header(rows: list[Row], paths: int, names_image: NamesImage) -> Table:
    first = next(
        index
        for index, row in enumerate(rows)
        if names_image(row.cells[paths]) and is_record(row.cells, names_image)
    )
    above = rows[: min(first, _MOST_ROWS_ABOVE)]
    data = [row for row in above if _is_data(row.cells, paths, rows[first:])]
    others = [row for row in reversed(above) if row not in data]
    # One cell alone is a title, unless pandas left the ids' heading blank.
    headers = [row for row in others if sum(map(bool, row.cells)) > 1]
    headers = headers or [row for row in others if not row.cells[paths] and paths == 0]
    if headers:
        top = max(headers, key=lambda row: count_headings(row.cells))
        header, body = top.cells, rows[rows.index(top) + 1 :]
    else:
        header, body = [""] * len(rows[0].cells), data + rows[len(above) :]
    table = Table(rows[0].sheet.name, header, [row for row in body if row.cells != header], paths)
    _check_nothing_spilled(table)
    return table


def _is_data(cells: list[str], paths: int, below: list[Row]) -> bool:
    """Whether a row above the first known image is data too, with a missing or odd file."""
    if role_of(cells[paths]) in ("path", "id"):
        return False
    if sum(map(bool, cells)) == 1 and cells[paths]:
        return is_image_name(cells[paths])
    if _FILE_LIKE.search(cells[paths]):
        return True
    if not count_headings(cells) and any(map(readings, cells)):
        return True
    others = (row.cells for row in below if row.cells != cells)
    return any(cell and cell == row[c] for row in others for c, cell in enumerate(cells))


def _check_nothing_spilled(table: Table) -> None:
    """Cells beyond the header mean that an unquoted separator split a label or a path."""
    named = max((column + 1 for column, name in enumerate(table.header) if name), default=0)
    for row in table.rows if named else ():
        if any(row.cells[named:]):
            raise InputError(
                f"{row} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
