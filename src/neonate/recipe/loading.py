"""Finding, reading, overriding and writing recipes."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from neonate.errors import InputError, suggest
from neonate.plugins import with_names
from neonate.recipe.formats import FORMAT, upgraded_recipe
from neonate.recipe.messages import explain
from neonate.recipe.schema import Phase, Recipe

BUILTIN = Path(__file__).parent / "builtin"
RecipeSource = str | PathLike[str] | Recipe
Table = dict[str, Any]


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def load_recipe(source: RecipeSource, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a file, with dotted settings such as `optimizer.lr` replaced."""
    table = as_table(source) if isinstance(source, Recipe) else _read(find(source), ())
    table = _with_phases(table)
    for key, value in (overrides or {}).items():
        _override(table, key, with_names(value))
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        where = "Recipe" if isinstance(source, Recipe) else f"Recipe '{source}'"
        raise InputError(f"{where}: {explain(error, len(table['phases']))}") from None


def find(source: str | PathLike[str], folder: Path = Path()) -> Path:
    if source in builtin_names():
        return BUILTIN / f"{source}.toml"
    if (folder / source).is_file():
        return folder / source
    hint = suggest(str(source), builtin_names())
    raise InputError(f"'{source}' is neither a recipe file nor a built-in recipe. {hint}")


def as_table(recipe: Recipe) -> Table:
    return recipe.model_dump(mode="json", exclude_none=True)


def as_toml(recipe: Recipe) -> str:
    # Without a pool these were never settled, and a later run with one must be free to.
    pool = {name: value for name, value in recipe.unlabelled if value != "auto"}
    return tomli_w.dumps({"format": FORMAT} | as_table(recipe) | {"unlabelled": pool})


def differences(*recipes: Recipe) -> dict[str, list[Any]]:
    """Each dotted setting on which the recipes differ, with its value in every one."""
    flat = [dict(_flatten(as_table(recipe.changed(description="")))) for recipe in recipes]
    values = {key: [each.get(key) for each in flat] for settings in flat for key in settings}
    single = all(len(recipe.phases) == 1 for recipe in recipes)
    return {
        key.removeprefix("phases.0.") if single else key: found
        for key, found in values.items()
        if any(value != found[0] for value in found)
    }


def parse_settings(assignments: Sequence[str]) -> Table:
    """`KEY=VALUE` words as overrides. A value is TOML, in which text needs no quotes."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"Setting '{assignment}' has no value. Write it as KEY=VALUE.")
        settings[key.strip()] = _parse_value(text.strip())
    return settings


def _parse_value(text: str) -> Any:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    if re.fullmatch(r"\[[\w\s,.:]*]", text):
        return re.findall(r"[\w.:]+", text)
    return text


def _flatten(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if path == "phases":
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        yield path, value
        return
    for key, inner in value.items():
        yield from _flatten(inner, f"{path}.{key}" if path else key)


def _read(path: Path, extending: tuple[Path, ...]) -> Table:
    """The file as a table, laid over the recipe that it extends."""
    if path.resolve() in extending:
        raise InputError(f"Recipe '{path}' extends itself. Remove the loop.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"Recipe '{path}' is not TOML in UTF-8: {error}.") from None
    table = upgraded_recipe(table, path)
    base: Table = {}
    if "extends" in table:
        base = _read(find(str(table.pop("extends")), path.parent), (*extending, path.resolve()))
    phases = table.get("phases", [{}])
    if not (isinstance(phases, list) and all(isinstance(phase, dict) for phase in phases)):
        raise InputError(f"Recipe '{path}': start each phase with [[phases]].")
    if "phases" in base and "phases" not in table:  # Its settings win over inherited phases' own.
        base["phases"] = [_merge(phase, _phase_settings(table)) for phase in base["phases"]]
    return _merge(base, table)


def _phase_settings(table: Table) -> Table:
    return {key: value for key, value in table.items() if key in Phase.model_fields}


def _with_phases(table: Table) -> Table:
    """Move the phase settings at the top level into each phase."""
    shared = _phase_settings(table)
    phases = [_merge(shared, phase) for phase in table.get("phases", [{}])]
    return {key: value for key, value in table.items() if key not in shared} | {"phases": phases}


def _merge(base: Table, over: Table) -> Table:
    merged = deepcopy(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if both_tables else deepcopy(value)
    return merged


def _override(table: Table, key: str, value: Any) -> None:
    """Set one dotted key. A phase's setting goes to every phase unless `phases.N.` picks one."""
    *path, last = key.split(".")
    node: Any
    nodes = table["phases"] if key.split(".")[0] in Phase.model_fields else [table]
    if key == "task":  # It is about the user's labels, if the recipe has a phase on those.
        nodes = [phase for phase in nodes if phase.get("source", "given") == "given"] or nodes
    for node in nodes:
        try:
            for part in path:
                node = node[int(part)] if isinstance(node, list) else node.setdefault(part, {})
            node[int(last) if isinstance(node, list) else last] = deepcopy(value)
        except AttributeError, IndexError, TypeError, ValueError:
            raise InputError(
                f"Setting '{key}' does not exist. Items of a list are numbered from 0."
            ) from None
