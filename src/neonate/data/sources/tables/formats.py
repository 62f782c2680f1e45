"""The cells of a text file, JSON lines or a workbook, as text."""

import csv
import io
import json
import re
from collections.abc import Callable
from typing import Any

from neonate.data.items import SPLITS, File
from neonate.data.sources.numbers import readings
from neonate.data.sources.tables.headings import count_headings
from neonate.data.sources.text import read_file
from neonate.data.sources.tree import EXTENSIONS, is_image_name
from neonate.errors import InputError

Cells = list[list[str]]  # Row by row, blank ones too, so that an index gives the row's number.
NamesImage = Callable[[str], bool]
_SEPARATORS = "\t;,| "  # On a tie the first wins: a comma is often part of a cell.
_SAMPLE = 50_000  # Characters that are enough to choose the separator.
_PATH_THEN_REST = re.compile(
    rf"""["']?(.*?(?:{"|".join(map(re.escape, EXTENSIONS))}))["']?(?:\s+(.*))?""", re.IGNORECASE
)


def is_record(row: list[str], names_image: NamesImage) -> bool:
    return sum(map(bool, row)) > 1 and any(map(names_image, row))


def from_text(text: str, file: File, names_image: NamesImage) -> Cells:
    """The right separator is the one that sets the most images' names apart from other cells."""

    def merit(separator: str) -> tuple[int, bool, int]:
        rows = _separate(text[:_SAMPLE], separator)
        records = [row for row in rows if is_record(row, names_image)]
        names = {next(filter(names_image, row)) for row in records}
        return len(names), separator != " ", sum(map(count_headings, rows[:10]))

    try:
        separator = max(_SEPARATORS, key=merit)
        rows = _separate(text, separator)
    except csv.Error as error:
        raise InputError(
            f"'{file}' is not a CSV or TSV table: {error}. Look for a quote that is not closed."
        ) from None
    for number, row in enumerate(rows, 1):
        swallowed = [line for cell in row for line in cell.splitlines()[1:]]
        if any(is_record(line.split(separator), names_image) for line in swallowed):
            raise InputError(f"'{file}', row {number} opens a quote and does not close it.")
    return rows


def _separate(text: str, separator: str) -> Cells:
    if separator == " ":
        return _at_spaces([line.strip() for line in text.splitlines()])
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _at_spaces(lines: list[str]) -> Cells:
    """Paths and labels may hold spaces too, so a line is first cut at the image's extension."""
    matches = [_PATH_THEN_REST.fullmatch(line) for line in lines]
    rests = [match[2].split() for match in matches if match and match[2]]
    if not rests:  # The label comes first, or the images are named by ids.
        return [line.split(maxsplit=1 if is_image_name(line) else -1) for line in lines]
    above = lines[: next(index for index, match in enumerate(matches) if match)]
    has_columns = len(set(map(len, rests))) == 1 and (
        any(len(row) == len(rests[0]) + 1 and count_headings(row) for row in map(str.split, above))
        or all(any(word.lower() in SPLITS for word in rest) for rest in rests)
        or all(readings(word) for rest in rests for word in rest)
    )
    rows = []
    for line, match in zip(lines, matches, strict=True):
        if match:
            rest = match[2] or ""
            rows.append([match[1], *(rest.split() if has_columns else [rest.strip('"')])])
        else:
            rows.append(line.split())
    return rows


def from_json_lines(text: str, file: File) -> Cells:
    """The first row has the keys, so every line is one row further down."""
    records = []
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        try:
            record = json.loads(line.strip() or "{}")
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise InputError(f"'{file}', line {number} is not one JSON object. Correct it.")
        records.append(record)
    keys = list({key: None for record in records for key in record})
    return [keys, *([as_text(record.get(key)) for key in keys] for record in records)]


def from_workbook(file: File) -> dict[str, Cells]:
    """Each visible sheet, by name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    keeps_merges = not file.name.lower().endswith(".ods")  # The library cannot read them there.
    sheets = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_file(file)))
        for each in book.sheets_metadata:
            if each.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=keeps_merges)
            rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            # Only downwards: a cell merged sideways is a title.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if keeps_merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            sheets[each.name] = rows
    except CalamineError as error:
        raise InputError(
            f"Cannot read '{file}' as a workbook ({error}). "
            "Save it again without a password, or as CSV."
        ) from None
    return sheets


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float):  # Workbooks keep every number so, and JSON may have NaN.
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value).strip()
