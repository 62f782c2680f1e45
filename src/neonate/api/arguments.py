"""What the verbs do alike with their arguments."""

from __future__ import annotations

import csv
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from neonate.errors import InputError
from neonate.files import check_writable

PathSource = str | PathLike[str]
Named = str | Callable[..., Any]  # A name, or the function or class itself.
Settings = Mapping[str, Any] | None


def output_file(out: PathSource, suffix: str) -> Path:
    """The suffix keeps a slip of the hand from overwriting a file of another kind."""
    path = Path(out).expanduser()
    if path.suffix.lower() != suffix or path.is_dir() or any(map(Path.is_file, path.parents)):
        raise InputError(f"'{path}' must be the name of a {suffix} file, in a folder.")
    check_writable(path)
    return path


def output_table(out: PathSource, columns: Sequence[str]) -> Path:
    """An earlier table of the same kind may be replaced. One of the user's labels may not."""
    if (path := output_file(out, ".csv")).exists():
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            header = next(csv.reader([file.readline(2**20)]), [])
        # Predictions of format 1 lack the last column.
        if header not in ([], list(columns), list(columns[:-1])):
            raise InputError(f"'{path}' exists and holds other data. Give another name.")
    return path


def with_labels(data: Any, labels: Sequence[Any] | None) -> Any:
    """Images and labels given apart, as the pair that stands for them everywhere else."""
    return data if labels is None else (data, labels)


def overrides_from(
    settings: Settings, data: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Keyword arguments as dotted settings."""
    from neonate.data.sources import read_class_names

    merged = {**(settings or {})}
    for key, value in {**given, **{f"data.{name}": each for name, each in data.items()}}.items():
        if key == "data.classes" and isinstance(value, str | PathLike):
            value = read_class_names(Path(value))
        if key == "data.label_column" and isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]
        if value is not None:
            merged[key] = str(Path(value)) if isinstance(value, PathLike) else value
    return merged


def either(unlabelled: Any, unlabeled: Any) -> Any:
    """The one argument, by whichever spelling it was given."""
    if unlabelled is not None and unlabeled is not None:
        raise InputError("`unlabeled` is another spelling of `unlabelled`. Give one of them.")
    return unlabeled if unlabelled is None else unlabelled
