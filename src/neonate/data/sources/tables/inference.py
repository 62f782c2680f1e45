"""The task that a table's labels call for, where they leave no doubt."""

import re
from collections import Counter
from collections.abc import Sequence

from neonate.data.sources.numbers import readings
from neonate.data.sources.tables.headings import role_of
from neonate.data.sources.tables.tags import PUNCTUATION, as_list, split_tags
from neonate.errors import InputError

MOST_FEW = 20  # Up to this many distinct numbers are grades or class indices.
_CLASS_WORDS = "class|categor|species|code|(^|[^a-z])id$"
_LABEL_WORDS = f"{_CLASS_WORDS}|label|target"


def task_of_column(cells: Sequence[str], heading: str, place: str) -> str:
    """`place` names the column in a message."""
    filled = [cell for cell in cells if cell]
    values = {cell: next(iter(readings(cell).values()), None) for cell in set(filled)}
    numbers = {value for value in values.values() if value is not None}
    # A stray "n/a" does not make measurements into classes.
    is_numeric = len(numbers) > len(values) / 2 and role_of(heading) != "tags"
    if is_numeric and _are_measurements(numbers, len(filled), heading.lower(), place):
        return "number"
    if filled and all(as_list(cell) is not None for cell in values):
        return "tags"
    return _task_of_words(set(cells), role_of(heading) == "tags", place)


def task_of_flags(tags: Sequence[Sequence[str]], place: str) -> str:
    counts = set(map(len, tags))
    if counts == {0, 1}:
        raise _doubt(
            f"{place} have at most one 1 a row, and some rows have none",
            "classes skips those rows, and tags learns them as having no tag",
        )
    return "classes" if counts == {1} else "tags"


def _are_measurements(numbers: set[float], rows: int, heading: str, place: str) -> bool:
    whole = all(number.is_integer() for number in numbers)
    rarely_repeat = len(numbers) > max(rows / 2, MOST_FEW / 2 if whole else 2)
    if len(numbers) <= MOST_FEW and not rarely_repeat:
        return False
    if whole:
        are_indices = min(numbers) in (0, 1) and max(numbers) - min(numbers) < len(numbers)
        if re.search(_LABEL_WORDS, heading) or (are_indices and not heading):
            return False
    elif not re.search(_CLASS_WORDS, heading):
        return True
    raise _doubt(
        f"{place} has {len(numbers)} different numbers, from {min(numbers):g} to {max(numbers):g}",
        "number learns a quantity, and classes makes each value a class",
    )


def _task_of_words(cells: set[str], named_tags: bool, place: str) -> str:
    tags = split_tags(cells)
    alone = {each[0] for each in tags.values() if len(each) == 1}
    several = sorted(cell for cell, each in tags.items() if len(each) > 1)
    if named_tags:
        if any(PUNCTUATION.search(cell) or alone.intersection(tags[cell]) for cell in several):
            return "tags"
        doubtful = several or (sorted(cells, reverse=True) if "" in cells else [])
    else:
        uses = Counter(tag for each in tags.values() for tag in each)
        doubtful = [
            cell
            for cell in several
            if alone.issuperset(tags[cell])
            or (re.search("[|;]", cell) and all(uses[tag] > 1 for tag in tags[cell]))
        ]
    if doubtful:
        raise _doubt(
            f"{place} has cells such as '{doubtful[0]}'",
            "tags reads a cell as any number of labels, and classes as one",
        )
    return "classes"


def _doubt(finding: str, meaning: str) -> InputError:
    return InputError(f"{finding}. Choose with --task classes|tags|number: {meaning}.")
