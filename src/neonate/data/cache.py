"""The cache folder: where it is, how an entry is checked, and how its size is kept down.

An entry is some files whose names start alike. Any of them may be deleted at any time.
"""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from neonate.console import say
from neonate.errors import InputError
from neonate.files import read_sealed, write_sealed

FIX = "Set NEONATE_CACHE to a folder that can be written and has room"
_USUAL_GIGABYTES = 20
_KEEP_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    chosen = os.environ.get("NEONATE_CACHE")
    folder = Path(chosen).expanduser() if chosen else user_cache_path("neonate")
    try:
        (folder / "decoded").mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder / "decoded").close()
    except OSError as error:
        if chosen:
            raise InputError(f"Cannot use the cache '{folder}': {error.strerror}. {FIX}.") from None
        return Path(_for_this_process(folder).name)
    return folder


def entries_folder() -> Path:
    (folder := cache_folder() / "decoded").mkdir(exist_ok=True)
    return folder


def size_limit() -> float:
    """In bytes."""
    written = os.environ.get("NEONATE_CACHE_GB", _USUAL_GIGABYTES)
    with suppress(ValueError):
        if float(written) >= 0:
            return float(written) * 1e9
    raise InputError(f"NEONATE_CACHE_GB must be a number of gigabytes, not '{written}'.")


def make_room(folder: Path, needed: int) -> None:
    """Drop what has long gone unused, and then the least recently used until `needed` fits."""
    found = []
    for path in folder.iterdir():
        with suppress(OSError):  # Another run may have removed it.
            found.append((path.stat().st_mtime, path.stat().st_size, path))
    total, limit = sum(size for _, size, _ in found), size_limit()
    total += needed if needed <= limit else 0  # A larger set is not kept, so it evicts nothing.
    for used, size, path in sorted(found):
        is_in_use = path.suffix in (".lock", ".partial")
        if time.time() - used > _KEEP_SECONDS or (total > limit and not is_in_use):
            with suppress(OSError):
                path.unlink()
                total -= size
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"The decoded images need {needed / 1e9:.1f} GB, and '{folder}' has {free / 1e9:.1f} "
            f"GB free. {FIX}, or lower --size."
        )


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, as JSON. `name` must stand for all that this depends on."""
    path = entries_folder() / f"{name}.json"
    with suppress(InputError, OSError):
        value = read_sealed(path)["value"]
        path.touch()
        return value
    value = compute()
    with suppress(OSError):  # It only saves time.
        write_sealed(path, {"value": value})
    return value


@cache
def _for_this_process(refused: Path) -> tempfile.TemporaryDirectory[str]:
    say(f"'{refused}' cannot be written, so decoded images are not kept. {FIX} to keep them.")
    return tempfile.TemporaryDirectory(prefix="neonate-")
