"""Reading numbers written with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Sequence

from neonate.errors import InputError

_FORMS = {
    decimal: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)([{decimal}]\d*)?([eE][+-]?\d+)?"
    )
    for decimal, thousands in ((".", ", '"), (",", ". '"))
}


def readings(text: str) -> dict[str, float]:
    """The finite value of `text` for each decimal mark that it could be using."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{NARROW NO-BREAK SPACE}", " ")
    values = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(text) and re.match(r"[+-]?[.,]?\d", text):
            plain = re.sub(rf"[^\deE+\-{mark}]", "", text).replace(mark, ".")
            if math.isfinite(value := float(plain)):
                values[mark] = value
    return values


def read_numbers(texts: Sequence[str], where: Callable[[int], str]) -> list[str]:
    """Each text as `float` reads it. `where` names the place of the text at an index."""
    possible = {text: readings(text) for text in set(texts)}
    # 1,234 says nothing by itself, but 1,5 elsewhere shows what the comma is for.
    marks = {mark for each in possible.values() if len(each) == 1 for mark in each}
    numbers = []
    for index, text in enumerate(texts):
        values = possible[text]
        if not values:
            raise InputError(
                f"{where(index)}: '{text}' is not a number. Correct it, or use --task classes."
            )
        if len(set(values.values())) == 1:
            value = next(iter(values.values()))
        elif len(marks) == 1:
            value = values[next(iter(marks))]
        elif not marks and "," not in text:
            value = values["."]
        else:
            raise InputError(
                f"{where(index)}: '{text}' could be {values[',']:g} or {values['.']:g}. "
                "Write the numbers with a decimal point and no thousands separator."
            )
        numbers.append(repr(value))
    return numbers
