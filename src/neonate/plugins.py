"""The user's own Python objects, which a recipe names as `module:name`."""

import os
import pkgutil
import re
import sys
from collections.abc import Hashable, Iterable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from neonate.errors import InputError

_NAME = re.compile(r"[\w.]+:[\w.]+(#\d+)?")
_known: dict[str, Any] = {}  # What the caller has handed over, or has had imported.


def is_plugin(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def plugin(name: str) -> Any:
    """Import it, from wherever Python looks or else from the current folder."""
    if name not in _known:
        if "#" in name:
            raise InputError(f"'{name}' cannot be imported. Give the object itself, in Python.")
        if (here := os.getcwd()) not in sys.path:
            sys.path.append(here)
        try:
            found = pkgutil.resolve_name(name)
        except (AttributeError, ImportError, ValueError) as error:
            raise InputError(f"Cannot import '{name}': {error}.") from error
        if not callable(found):
            raise InputError(f"'{name}' is neither a function nor a class.")
        _known[name] = found
    return _known[name]


def check_trusted(names: Iterable[str], owner: object, fix: str) -> None:
    """A run's files may come from anyone, so they alone never cause an import."""
    for name in names:
        if is_plugin(name) and name not in _known:
            raise InputError(f"'{owner}' names Python code, '{name}'. If you trust it, {fix}.")


def with_names(value: Any) -> Any:
    """A setting's value, with a name in place of each function or class in it."""
    if isinstance(value, dict):
        return {key: with_names(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_names(each) for each in value]
    return _name_for(value) if callable(value) else value


def source_of(name: str) -> str:
    """Text that changes when the plugin may have: its file's content, or else anything new."""
    path = getattr(sys.modules.get(name.partition(":")[0]), "__file__", None)
    return (
        _as_first_read(path, plugin(name))
        if path and "#" not in name and isinstance(plugin(name), Hashable)
        else os.urandom(8).hex()
    )


@cache
def _as_first_read(path: str, thing: object) -> str:
    """An edit does not change an object that is in memory already."""
    return Path(path).read_bytes().hex()


def _name_for(thing: Any) -> str:
    described = thing if hasattr(thing, "__qualname__") else type(thing)
    module, own_name = described.__module__, re.sub(r"\W", "", described.__name__)
    name = re.sub(r"[^\w.]", "", module) + f":{own_name}"
    if getattr(sys.modules.get(module), own_name, None) is not thing:  # Such as a lambda.
        numbered = (f"{name}#{number}" for number in count(1))
        name = next(each for each in numbered if _known.get(each, thing) is thing)
    _known[name] = thing
    return name
