"""A label table, which may be put together from several files or sheets."""

from collections.abc import Sequence
from dataclasses import dataclass

from neonate.data.sources.tables.finder import Finder
from neonate.data.sources.tables.headings import role_of
from neonate.data.sources.tree import is_image_name
from neonate.errors import InputError


@dataclass(frozen=True, eq=False)
class Sheet:
    """Where rows come from."""

    path: str
    name: str  # Quoted, for messages.
    finder: Finder
    split: str | None  # If its name or its folder gives one.


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    cells: list[str]
    number: int  # As a spreadsheet shows it.
    sheet: Sheet

    def __str__(self) -> str:
        return f"{self.sheet.name}, row {self.number}"


@dataclass(frozen=True)
class Table:
    name: str  # Quoted, for messages.
    header: list[str]  # Blank cells where the table has none.
    rows: list[Row]
    paths: int  # The column that names the images.

    @property
    def plainly_names_images(self) -> bool:
        """Otherwise it may be a summary, whose numbers happen to match files such as 20.png."""
        is_headed = role_of(self.header[self.paths]) in ("path", "id")
        return is_headed or any(map(is_image_name, self.cells(self.paths)))

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def column_name(self, column: int) -> str:
        return self.header[column] or str(column + 1)

    def keyed_columns(self) -> dict[str | None, int]:
        """Keys by which the columns of two tables match."""
        columns = range(len(self.header))
        return {None if c == self.paths else self.column_name(c).casefold(): c for c in columns}


def joined(tables: Sequence[Table]) -> Table:
    """Columns match by name, and one that a table lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    name = " and ".join(table.name for table in tables)
    if len({any(table.header) for table in tables}) > 1:
        raise InputError(f"Of {name}, only some have a header. Give them all the same one.")
    header = {key: each.header[c] for each in tables for key, c in each.keyed_columns().items()}
    rows = []
    for table in tables:
        columns = list(map(table.keyed_columns().get, header))
        for row in table.rows:
            cells = ["" if column is None else row.cells[column] for column in columns]
            rows.append(Row(cells, row.number, row.sheet))
    return Table(name, list(header.values()), rows, list(header).index(None))
