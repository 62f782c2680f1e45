"""Messages are written for the command. In Python, their flags are shown as arguments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_is_command = False
_SWITCHES = ("resume", "trust-code", "probe")
_PARTS = re.compile(
    r"(?P<columns>(?: ?--label-column=(?:'[^']*'|[^\s,.]+))+)"
    r"|(?<!\w)'[^']*'"  # A name in quotes is the user's text.
    r"|`neonate (?P<verb>\w+)`"
    r"|--set (?P<key>[\w.]+)=(?P<setting>\w+)"
    r"|(?<![\w/-])--(?P<flag>[a-z]+(?:-[a-z]+)?)(?![\w/-])"
    r"(?: (?P<value>(?:none|module|cpu|classes|tags|number|\|)+|\d+|[\w/]+[.:][\w.]*\w)\b)?"
)


@contextmanager
def as_command() -> Iterator[None]:
    global _is_command
    before, _is_command = _is_command, True
    try:
        yield
    finally:
        _is_command = before


def worded(message: str) -> str:
    return message if _is_command else _PARTS.sub(_in_python, message)


def _in_python(found: re.Match[str]) -> str:
    if found["columns"]:
        names = [word.partition("=")[2] for word in found[0].replace("'", "").split(" --")]
        names = list(filter(None, names))
        return f" label_column={names if len(names) > 1 else _literal(names[0])}"
    if found["verb"]:
        return f"neonate.{found['verb']}"
    if found["key"]:
        return f'settings={{"{found["key"]}": {_literal(found["setting"])}}}'
    if not (flag := found["flag"]):
        return found[0]
    name = flag.replace("-", "_")
    if flag in _SWITCHES:
        return f"{name}=True"
    values = " or ".join(map(_literal, (found["value"] or "").split("|")))
    return f"{name}={values}" if found["value"] else f"`{name}`"


def _literal(word: str) -> str:
    return word if word.isdigit() else f'"{word}"'
