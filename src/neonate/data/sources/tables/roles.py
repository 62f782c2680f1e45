"""Which columns of a table hold the labels, the split and the group."""

import re
import shlex
from dataclasses import dataclass

from neonate.console import say
from neonate.data.items import SPLITS
from neonate.data.sources.source import MisfitError, Request
from neonate.data.sources.tables.flags import holds_flags
from neonate.data.sources.tables.headings import role_of
from neonate.data.sources.tables.table import Table
from neonate.errors import InputError, some, suggest

_ROW_COUNTER = re.compile(r"|unnamed: 0|index|#", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    labels: list[int]  # Several are columns of 0 and 1.
    split: int | None
    group: int | None


def find_roles(table: Table, request: Request) -> Roles:
    labels = [_column(table, name, "--label-column") for name in request.label_columns]
    labels = list(dict.fromkeys(labels))
    if table.paths in labels:
        name = table.column_name(table.paths)
        raise MisfitError(f"--label-column: column '{name}' of {table.name} names the images.")
    group = _chosen_group(table, request)
    free = [
        column
        for column in range(len(table.header))
        if column not in (table.paths, group, *labels) and any(table.cells(column))
    ]
    split = None
    if len(free) > (not labels):
        likely = _headed(table, free, "split") or [c for c in free if _holds_splits(table, c)]
        split = _only(table, likely, "split", "Keep one")
    free = [column for column in free if column != split]
    labels = labels or _find_labels(table, free, split)
    free = [column for column in free if column not in labels]
    if group is None:
        likely = _headed(table, free, "group") if any(table.header) else free
        group = _only(table, likely, "group", "Choose with --group-column")

    chosen = {"paths": [table.paths], "labels": labels}
    chosen |= {role: [c] for role, c in (("splits", split), ("groups", group)) if c is not None}
    found = ", ".join(f"{role} in {some(map(table.column_name, c))}" for role, c in chosen.items())
    unused = some(table.column_name(column) for column in free if column != group)
    say(f"Columns of {table.name}: {found}." + (f" Not used: {unused}." if unused else ""))
    return Roles(labels, split, group)


def _chosen_group(table: Table, request: Request) -> int | None:
    if not (name := request.settings.group_column):
        return None
    try:
        return _column(table, name, "--group-column")
    except MisfitError as error:
        request.do_without_groups(str(error), "--group-column")
        return None


def _find_labels(table: Table, free: list[int], split: int | None) -> list[int]:
    for column in _headed(table, list(range(len(table.header))), "label"):
        if not any(table.cells(column)):
            raise InputError(f"In {table.name}, column '{table.header[column]}' has no labels.")
    if not any(table.header) and (table.paths, split, free) == (0, 2, [1, 3]):
        return [1]  # The documented order: path, label, split, group.
    likely = _headed(table, free, "label") or _headed(table, free, "tags")
    if not likely:
        likely = [column for column in free if role_of(table.header[column]) != "group"]
        likely = [column for column in likely if not _counts_rows(table, column)] or likely
        if likely and all(holds_flags(table, column) for column in likely):
            return likely
    if len(likely) == 1:
        return likely
    if not likely:
        raise MisfitError(f"{table.name} needs one column of paths and another of labels.")
    raise MisfitError(_how_to_choose(table, likely))


def _how_to_choose(table: Table, columns: list[int]) -> str:
    def options(columns: list[int]) -> str:
        return " ".join(f"--label-column={shlex.quote(table.column_name(c))}" for c in columns)

    flags = [column for column in columns if holds_flags(table, column)]
    example = next((column for column in columns if column not in flags), columns[0])
    message = (
        f"In {table.name}, the label could be in column "
        f"{some(map(table.column_name, columns), 20)}. Choose one, as in {options([example])}, "
        "and add --task number if it is a quantity."
    )
    if len(flags) > 1:
        message += f" For tags, name each column of 0 and 1: {options(flags[:20])}."
    return message


def _only(table: Table, columns: list[int], role: str, fix: str) -> int | None:
    if len(columns) > 1:
        names = some(map(table.column_name, columns), 20)
        raise InputError(f"In {table.name}, the {role} could be in column {names}. {fix}.")
    return columns[0] if columns else None


def _headed(table: Table, columns: list[int], role: str) -> list[int]:
    return [column for column in columns if role_of(table.header[column]) == role]


def _holds_splits(table: Table, column: int) -> bool:
    cells = [cell.lower() for cell in table.cells(column) if cell]
    return sum(cell in SPLITS for cell in cells) > len(cells) / 2


def _counts_rows(table: Table, column: int) -> bool:
    heading = table.header[column]
    return heading.lower() == "id" or (any(table.header) and bool(_ROW_COUNTER.fullmatch(heading)))


def _column(table: Table, wanted: str, option: str) -> int:
    """A column by its name, or by its number counted from 1."""
    names = [name.casefold() for name in table.header]
    if (name := wanted.strip().casefold()) in names:
        return names.index(name)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    hint = suggest(wanted, map(table.column_name, range(len(names))))
    raise MisfitError(f"{option}: {table.name} has no column '{wanted}'. {hint}")
