"""Keeping a downloaded data set, and knowing that it is whole."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile

from neonate.console import say
from neonate.errors import InputError
from neonate.files import PARTIAL, write_json

_MANIFEST = "manifest.json"
_ARCHIVES = (".zip", ".tgz", ".gz")


def downloaded(name: str, fetch: Callable[[Path], object]) -> Path:
    """The set's own folder. Unless it is whole, `fetch` downloads and unpacks into a new one."""
    from filelock import FileLock

    from neonate.data.cache import cache_folder

    folder = cache_folder() / "downloads" / name
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):  # Another run may have fetched it meanwhile.
                _rebuild(folder, fetch)
    except (OSError, RuntimeError, EOFError, TarError, BadZipFile) as error:
        raise InputError(
            f"Could not download {name} into '{folder}' ({error}). Check the connection and the "
            "free space, set NEONATE_CACHE to another place, or give a folder."
        ) from error
    return folder


def _rebuild(folder: Path, fetch: Callable[[Path], object]) -> None:
    partial = folder.with_suffix(PARTIAL)
    partial.mkdir(exist_ok=True)
    # Archives are kept: torchvision checks their hash, and then need not download again.
    for entry in list(partial.iterdir()):
        if entry.is_dir():
            shutil.rmtree(entry)
    if folder.exists():
        say(f"'{folder}' is incomplete or damaged, and is being rebuilt.")
        for archive in [each for each in folder.iterdir() if each.suffix in _ARCHIVES]:
            archive.replace(partial / archive.name)
        shutil.rmtree(folder)
    fetch(partial)
    write_json(partial / _MANIFEST, _checksums(partial))
    partial.rename(folder)


def _is_whole(folder: Path) -> bool:
    try:
        return json.loads((folder / _MANIFEST).read_bytes()) == _checksums(folder)
    except OSError, ValueError:
        return False


def _checksums(folder: Path) -> dict[str, str]:
    """Of what was unpacked, without the dot files that a file browser leaves."""
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in folder.glob("*/**/[!.]*")
        if file.is_file() and file.suffix not in _ARCHIVES
    }
