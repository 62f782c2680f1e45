"""Listing a CSV or TSV of paths and labels, with optional split and group columns."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from neonate.console import say
from neonate.data.folders import EXTENSIONS, is_image_name
from neonate.data.items import SPLITS, Item, Listing, Skipped, tidy
from neonate.errors import InputError, some, suggest

Row = list[str]
_HEADINGS = {
    "path": {"path", "file", "filename", "filepath", "image", "imagepath", "img"},
    "label": {"label", "labels", "class", "classname", "category", "target"},
    "split": {"split", "set", "subset", "partition"},
    "group": {"group", "patient", "subject", "batch"},
}
_SWALLOWED_ROW = re.compile(f"[\r\n].*({'|'.join(map(re.escape, EXTENSIONS))})", re.IGNORECASE)


def read_text(path: Path) -> str:
    """A text file in any of the encodings that Excel and Notepad save."""
    from charset_normalizer import from_path

    match = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(f"'{path}' is not text. Save it as CSV in UTF-8.")
    return str(match)


def list_table(path: Path, label_column: str | None, group_column: str | None) -> Listing:
    table = _Table.read(path)
    paths, labels, splits, groups = table.roles(label_column, group_column)
    items: dict[str, Item] = {}
    skipped = []
    for line, row in table.rows.items():
        file = path.parent / row[paths].replace("\\", "/")
        if not row[paths] or not row[labels]:
            missing = "label" if row[paths] else "path"
            skipped.append(
                Skipped(str(file if row[paths] else path), f"no {missing} in row {line}")
            )
            continue
        split = "train" if splits is None else SPLITS.get(row[splits].lower())
        if split is None:
            raise InputError(
                f"'{path}', row {line}: the split is '{row[splits or 0]}'. Use train, val or test."
            )
        group = "" if groups is None else tidy(row[groups])
        item = Item(str(file), file, tidy(row[labels]), split, group)
        if (earlier := items.setdefault(f"{split} {file}", item)).label != item.label:
            raise InputError(
                f"'{path}', row {line}: '{row[paths]}' is both '{earlier.label}' and "
                f"'{item.label}'. Give each image one label."
            )
    return Listing.of(list(items.values()), skipped)


@dataclass
class _Table:
    path: Path
    header: Row  # Blank cells where the table has none.
    rows: dict[int, Row]  # By row number, as a spreadsheet shows it.

    @classmethod
    def read(cls, path: Path) -> "_Table":
        text = read_text(path)
        try:
            # The right separator is the one that sets file names apart from other cells.
            rows = max((_parse(text, separator) for separator in ",\t;"), key=_count_records)
        except csv.Error as error:
            raise InputError(f"'{path}' is not a CSV or TSV table: {error}.") from None
        if not _count_records(rows):
            raise InputError(
                f"'{path}' has no row with an image's file name and a label. Save it as CSV or "
                "TSV, with paths such as 'images/001.jpg' in one column and labels in another."
            )
        for line, row in enumerate(rows, 1):
            if any(_SWALLOWED_ROW.search(cell) for cell in row):
                raise InputError(f"'{path}', row {line} opens a quote and does not close it.")
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
        first = next(index for index, row in enumerate(rows) if any(map(is_image_name, row)))
        above = [row for row in reversed(rows[:first]) if sum(map(bool, row)) > 1]
        header = max(above, key=_count_headings, default=[""] * width)
        first = rows.index(header) + 1 if above else first
        body = {
            n: row for n, row in enumerate(rows[first:], first + 1) if any(row) and row != header
        }
        return cls(path, header, body)

    def roles(
        self, label: str | None, group: str | None
    ) -> tuple[int, int, int | None, int | None]:
        """The columns of the path, the label, the split and the group."""
        labels = None if label is None else self._column(label, "--label-column")
        groups = None if group is None else self._column(group, "--group-column")
        free = [
            column
            for column in range(len(self.header))
            if column not in (labels, groups) and any(self._cells(column))
        ]

        def take(role: str, likely: list[int]) -> int | None:
            found = [c for c in free if _plain(self.header[c]) in _HEADINGS[role]]
            if role == "path":
                found = [column for column in found if column in likely]
            found = found or likely
            if len(found) > 1:
                fix = f"Choose with --{role}-column" if role in ("label", "group") else "Keep one"
                raise InputError(
                    f"In '{self.path}', the {role} could be in column "
                    f"{some(map(self._name, found), 20)}. {fix}."
                )
            return free.pop(free.index(found[0])) if found else None

        paths = take("path", [c for c in free if any(map(is_image_name, self._cells(c)))])
        splits = None
        if len(free) > (labels is None):
            splits = take("split", [column for column in free if self._holds_splits(column)])
        headless = not any(self.header)
        if labels is None:
            for column, heading in enumerate(self.header):
                if _plain(heading) in _HEADINGS["label"] and not any(self._cells(column)):
                    raise InputError(f"In '{self.path}', column '{heading}' has no labels.")
            in_documented_order = headless and (paths, splits, free) == (0, 2, [1, 3])
            likely = [c for c in free if _plain(self.header[c]) not in _HEADINGS["group"]]
            labels = take("label", [1] if in_documented_order else likely)
        if groups is None:
            groups = take("group", free if headless else [])
        if paths is None or labels is None:
            raise InputError(f"'{self.path}' needs one column of paths and another of labels.")
        self._check_nothing_spilled()
        chosen = {"paths": paths, "labels": labels, "splits": splits, "groups": groups}
        roles = [f"{role} in '{self._name(c)}'" for role, c in chosen.items() if c is not None]
        unused = f" Not used: {some(map(self._name, free))}." if free else ""
        say(f"Columns of '{self.path}': {', '.join(roles)}.{unused}")
        return paths, labels, splits, groups

    def _cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows.values()]

    def _holds_splits(self, column: int) -> bool:
        cells = [cell.lower() for cell in self._cells(column) if cell]
        return sum(cell in SPLITS for cell in cells) > len(cells) / 2

    def _name(self, column: int) -> str:
        return self.header[column] or str(column + 1)

    def _column(self, wanted: str, option: str) -> int:
        """A column by its name, or by its number counted from 1."""
        names = [name.casefold() for name in self.header]
        if wanted.casefold() in names:
            return names.index(wanted.casefold())
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        hint = suggest(wanted, map(self._name, range(len(names))))
        raise InputError(f"{option}: '{self.path}' has no column '{wanted}'. {hint}")

    def _check_nothing_spilled(self) -> None:
        """Cells beyond the header mean that an unquoted separator split a label or a path."""
        named = max((column + 1 for column, name in enumerate(self.header) if name), default=0)
        for line, row in self.rows.items() if named else ():
            if any(row[named:]):
                raise InputError(
                    f"'{self.path}', row {line} has more cells than the header. "
                    "Put quotes around a cell that holds the separator."
                )


def _parse(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _is_record(row: Row) -> bool:
    return sum(map(bool, row)) > 1 and any(map(is_image_name, row))


def _count_records(rows: list[Row]) -> int:
    return sum(map(_is_record, rows))


def _count_headings(row: Row) -> int:
    return sum(_plain(cell) in names for cell in row for names in _HEADINGS.values())


def _plain(heading: str) -> str:
    """`Patient ID` and `patient_no` are both `patient`, but `class_id` is not `class`."""
    plain = re.sub(r"[\W_]", "", heading.lower())
    stem = re.sub("(id|no|number)$", "", plain)
    return stem if stem in _HEADINGS["group"] else plain
