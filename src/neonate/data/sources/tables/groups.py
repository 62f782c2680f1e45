"""A table's groups, including those that merged cells name only once."""

from itertools import groupby, pairwise

from neonate.console import say
from neonate.data.items import tidy
from neonate.data.sources.tables.table import Row, Table
from neonate.errors import InputError, some


def read_groups(table: Table, column: int, used: list[Row]) -> dict[Row, str]:
    """Each row's group. One in `used` must have one, or it could be in the same as any other."""
    group_of: dict[Row, str] = {}
    for sheet, each in groupby(table.rows, lambda row: row.sheet):
        rows = [row for row in each if row.cells[table.paths] or row.cells[column]]
        names = [tidy(row.cells[column]) for row in rows]
        if _were_merged(names):
            say(f"In {sheet.name}, a blank '{table.column_name(column)}' is the one above it.")
            for index in range(1, len(names)):
                names[index] = names[index] or names[index - 1]
        group_of.update(zip(rows, names, strict=True))
    if blank := [row for row in used if not group_of[row]]:
        numbers = some((row.number for row in blank if row.sheet is blank[0].sheet), 10)
        numbers = numbers.replace("'", "")
        raise InputError(
            f"In {blank[0].sheet.name}, '{table.column_name(column)}' is blank in rows {numbers}, "
            "so one group could be on both sides of the split. Give every row its group."
        )
    return group_of


def _were_merged(names: list[str]) -> bool:
    """Saved as CSV, merged cells leave each name once, most of them with blanks below."""
    filled = [name for name in names if name]
    blocks = sum(bool(name) and not below for name, below in pairwise(names))
    is_each_once = len(set(filled)) == len(filled) > 1
    return is_each_once and bool(names[0]) and blocks >= len(filled) / 2
