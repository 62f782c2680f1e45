"""Several tags in one cell."""

import ast
import re
from collections.abc import Collection, Iterable

from neonate.data.items import tidy

PUNCTUATION = re.compile("[|;,]")


def split_tags(cells: Iterable[str], known: Collection[str] = ()) -> dict[str, list[str]]:
    """The tags in each distinct cell. Spaces part them only in a column without punctuation."""
    distinct = set(cells)
    at_spaces = not any(PUNCTUATION.search(cell) for cell in distinct)
    at_spaces = at_spaces and not any(" " in tag for tag in known)
    found = {}
    for cell in distinct:
        parts = as_list(cell)
        if parts is None:
            parts = cell.split() if at_spaces else PUNCTUATION.split(cell)
        found[cell] = [tag for part in parts if (tag := tidy(part))]
    return found


def as_list(cell: str) -> list[str] | None:
    """The members of a list as JSON, pandas or a person writes it, if the cell is one."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        # NumPy leaves out the commas, and Python would join such neighbours.
        return [str(each) for each in ast.literal_eval(re.sub(r"'\s+'", "', '", cell))]
    except ValueError, SyntaxError, TypeError, RecursionError:
        return PUNCTUATION.split(cell[1:-1]) if "," in cell else cell[1:-1].split()
