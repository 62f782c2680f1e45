"""What a table's rows say about their images, for each task."""

from neonate.console import say
from neonate.data.items import tidy
from neonate.data.sources.numbers import read_numbers
from neonate.data.sources.source import Request
from neonate.data.sources.tables.flags import holds_flags, read_flags
from neonate.data.sources.tables.inference import task_of_column, task_of_flags
from neonate.data.sources.tables.table import Row, Table
from neonate.data.sources.tables.tags import as_list, split_tags
from neonate.errors import InputError, some

Labels = dict[Row, list[str]]  # Only of the rows that are labelled. Only tags have more or none.


def read_labels(
    table: Table, splits: dict[Row, str], columns: list[int], request: Request
) -> tuple[str, Labels]:
    """The task, and the labels of the rows in `splits`."""
    rows = list(splits)
    # A lone column of 0 and 1 is one tag, named by its heading.
    is_one_tag = request.task == "tags" and holds_flags(table, columns[0])
    if len(columns) > 1 or is_one_tag:
        task, labels = _from_flags(table, rows, columns, request)
    else:
        task, labels = _from_column(table, rows, columns[0], request)
    if task != "tags":
        return task, labels
    # A split in which nothing was filled in is a competition's unlabelled test set.
    filled = {splits[row] for row in rows if any(row.cells[column] for column in columns)}
    labels = {row: tags for row, tags in labels.items() if splits[row] in filled}
    if untagged := sum(not tags for tags in labels.values()):
        say(f"Rows with no tag: {untagged}. They count as images that show none of the tags.")
    return task, labels


def _from_column(
    table: Table, rows: list[Row], column: int, request: Request
) -> tuple[str, Labels]:
    cells = {row: tidy(row.cells[column]) for row in rows}
    task = request.task
    if task == "auto":
        place = f"In {table.name}, column '{table.column_name(column)}'"
        task = task_of_column(list(cells.values()), table.header[column], place)
    if task == "tags":
        tags = split_tags(cells.values(), request.known)
        return task, {row: tags[cell] for row, cell in cells.items()}
    rows = [row for row in rows if cells[row]]
    texts = [_only_member(cells[row]) for row in rows]
    if task == "number":
        texts = read_numbers(texts, lambda index: str(rows[index]))
    return task, {row: [text] for row, text in zip(rows, texts, strict=True)}


def _only_member(cell: str) -> str:
    """Labelling tools export one class as `["cat"]`."""
    members = as_list(cell) if cell.startswith(('["', "['")) else None
    return members[0] if members and len(members) == 1 else cell


def _from_flags(
    table: Table, rows: list[Row], columns: list[int], request: Request
) -> tuple[str, Labels]:
    place = f"In {table.name}, columns {some(map(table.column_name, columns))}"
    if request.task == "number":
        raise InputError(f"{place} are labels, but a number needs one. Give --label-column once.")
    flags = zip(rows, read_flags(table, rows, columns), strict=True)
    labels = {row: tags for row, tags in flags if tags is not None}
    task = request.task
    if task == "auto":
        filled = {row.sheet for row, tags in labels.items() if tags}
        counted = [tags for row, tags in labels.items() if row.sheet in filled]
        task = "tags" if request.label_columns else task_of_flags(counted, place)
    if task == "tags":
        return task, labels
    for row, tags in labels.items():
        if len(tags) > 1:
            raise InputError(f"{row} has a 1 under {some(tags)}. Keep one, or use --task tags.")
    return task, {row: tags for row, tags in labels.items() if tags}
