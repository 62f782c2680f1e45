"""Turning pydantic's findings about a recipe into one sentence that names the fix."""

import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from neonate.errors import suggest
from neonate.recipe.schema import Recipe

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")


def setting_names(kind: Any = Recipe, prefix: str = "") -> Iterator[str]:
    """Every dotted setting, as it is written for a recipe of one phase."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        members: dict[str, Any] = {
            name: field.annotation for name, field in kind.model_fields.items()
        }
    elif is_dataclass(kind):
        members = {field.name: field.type for field in fields(kind)}
    else:
        for inner in get_args(kind):
            yield from setting_names(inner, prefix)
        return
    for name, inner in members.items():
        yield prefix + name
        yield from setting_names(inner, "" if name == "phases" else f"{prefix}{name}.")


def explain(error: ValidationError, phases: int) -> str:
    first = error.errors()[0]
    name = _dotted(first["loc"], phases)
    if first["type"] in _UNKNOWN:
        return f"there is no setting '{name}'. {_nearest_setting(name)}"
    if first["type"] == "value_error":
        reason = f"{first['ctx']['error']}.".replace("?.", "?")
        return f"in '{name}', {reason}" if name else reason
    # A setting that also takes "auto" fails once for each of its types.
    related = [each for each in error.errors() if _dotted(each["loc"], phases) == name]
    wanted = " or ".join(each["msg"].removeprefix("Input should be ") for each in related)
    choices = re.findall(r"'([^']+)'", wanted)
    wrong = first["input"]
    hint = suggest(wrong, choices) if isinstance(wrong, str) and len(choices) > 1 else ""
    return f"'{name}' cannot be {wrong!r}. Expected: {wanted}. {hint}".strip()


def _dotted(location: tuple[int | str, ...], phases: int) -> str:
    # pydantic also names the member of a union that it tried.
    parts = [str(part) for part in location if not re.match(r"constrained-|.*\[|bool$", str(part))]
    return ".".join(parts[2:] if phases == 1 and parts[:1] == ["phases"] else parts)


def _nearest_setting(name: str) -> str:
    plain = re.sub(r"^phases\.\d+\.|\.\d+", "", name)
    known = ["extends", *setting_names()]
    misplaced = [each for each in known if each.rpartition(".")[2] == plain.rpartition(".")[2]]
    return suggest(plain, misplaced or known)
