"""Writing files so that a crash leaves the old version or the new one, and reading them back."""

import csv
import hashlib
import io
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from neonate.errors import InputError

PARTIAL = ".partial"
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    with replacing(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, storable(text).encode())


def storable(text: str) -> str:
    """File names need not be valid Unicode."""
    return text.encode("utf-8", "backslashreplace").decode()


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"'{path}' is missing or damaged: {error}.") from None


def write_sealed(path: Path, value: dict[str, Any]) -> None:
    """JSON with a checksum of itself."""
    write_json(path, value | {"checksum": _seal(value)})


def read_sealed(path: Path) -> dict[str, Any]:
    check_seal(value := read_json(path), path)
    return value


def check_seal(value: dict[str, Any], path: Path) -> None:
    if value.get("checksum") != _seal(value):
        raise InputError(f"'{path}' is damaged or was edited. Restore it from a copy.")


def check_writable(path: Path) -> None:
    """Find out before the work, not after it, that its result could not be saved."""
    try:
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.absolute().parents))).close()
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from None


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([_as_text(column) for column in columns])
    writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)
    write_text(path, text.getvalue())


def read_csv(path: Path) -> list[dict[str, str]]:
    """The rows of a file from `write_csv`."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        return [dict(zip(header, map(_as_written, row), strict=True)) for row in rows]
    except ValueError, csv.Error:
        raise InputError(f"'{path}' is damaged or was edited. Restore it from a copy.") from None


def _seal(value: dict[str, Any]) -> str:
    content = {key: each for key, each in value.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _as_written(cell: str) -> str:
    return cell[1:] if _as_text(cell[1:]) == cell else cell
