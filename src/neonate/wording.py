"""Messages are written for the command. In Python, their flags are shown as arguments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_is_command = False
_SWITCHES = ("resume", "trust-code", "probe")
_FLAG = re.compile(
    r"(?<!\w)'[^']*'"  # A name in quotes is the user's text.
    r"|`neonate (?P<verb>\w+)`"
    r"|--set (?P<key>[\w.]+)=(?P<setting>\w+)"
    r"|(?<![\w/-])--(?P<flag>[a-z]+(?:-[a-z]+)?)(?![\w/-])"
    r"(?: (?P<value>none|module|classes|tags|number|cpu|fitted|\d+|[\w/]+[.:][\w.]*\w)(?![\w|]))?"
)


@contextmanager
def as_command() -> Iterator[None]:
    global _is_command
    _is_command = True
    try:
        yield
    finally:
        _is_command = False


def worded(message: str) -> str:
    return message if _is_command else _FLAG.sub(_in_python, message)


def _in_python(found: re.Match[str]) -> str:
    if found["verb"]:
        return f"neonate.{found['verb']}"
    if found["key"]:
        return f'settings={{"{found["key"]}": {_literal(found["setting"])}}}'
    if not (flag := found["flag"]):
        return found[0]
    value = "True" if flag in _SWITCHES else _literal(found["value"]) if found["value"] else ""
    return f"{'arms' if flag == 'arm' else flag.replace('-', '_')}={value}"


def _literal(word: str) -> str:
    return word if word.isdigit() else f'"{word}"'
