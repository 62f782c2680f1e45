"""Labels kept as columns of 0 and 1, one for each class or tag."""

from neonate.data.items import tidy
from neonate.data.sources.numbers import readings
from neonate.data.sources.tables.table import Row, Table
from neonate.errors import InputError

_ON = {"1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "x"}
_OFF = {"0", "0.0", "0,0", "0.00", "0,00", "false", "no"}


def holds_flags(table: Table, column: int) -> bool:
    """One stray word, such as "n/a", is a fault for `read_flags` to name."""
    cells = {cell.lower() for cell in set(table.cells(column)) if cell}
    strays = cells - _ON - _OFF
    return not strays or (len(strays) == 1 and len(cells) > 2 and not any(map(readings, strays)))


def read_flags(table: Table, rows: list[Row], columns: list[int]) -> list[list[str] | None]:
    """The names of the columns that are on in each row, or None if the row was left blank.

    A blank is a 0 only in a column that never spells 0 out.
    """
    names = {column: tidy(table.column_name(column)) for column in columns}
    has_zeros = {(row.sheet, c) for row in rows for c in columns if row.cells[c].lower() in _OFF}
    found: list[list[str] | None] = []
    for row in rows:
        cells = {column: row.cells[column].lower() for column in columns}
        if not any(cells.values()) and any((row.sheet, c) in has_zeros for c in columns):
            found.append(None)
            continue
        for column, cell in cells.items():
            if cell not in _ON and cell not in _OFF and (cell or (row.sheet, column) in has_zeros):
                raise InputError(
                    f"{row}: '{names[column]}' is '{row.cells[column]}'. Several label columns "
                    "must each hold 0 or 1. Correct the cell, or choose other columns."
                )
        found.append([names[column] for column, cell in cells.items() if cell in _ON])
    return found
