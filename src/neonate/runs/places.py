"""Where a run or a study is written, and how its folder is claimed."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path

from neonate.errors import InputError
from neonate.files import PARTIAL
from neonate.runs.run import RECIPE, Run

_LOCK = ".lock"


def runs_folder(data_folders: Sequence[Path]) -> Path:
    """`runs` here, unless here is inside the user's data: then beside it."""
    runs = Path("runs")
    for folder in sorted((each.resolve() for each in data_folders), reverse=True):
        if runs.resolve().is_relative_to(folder):
            runs = folder.parent / "runs"
    return runs


def output_folder(out: str | PathLike[str] | None, name: str, data_folders: Sequence[Path]) -> Path:
    """`out`, or a new folder named after `name` and the time."""
    if out is not None:
        path = Path(out).expanduser()
        refuse_inside_data(path, data_folders)
        return path
    runs = runs_folder(data_folders)
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        path = runs / (stem if number == 1 else f"{stem}-{number}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Cannot make '{path}': {error.strerror}. Give --out.") from None
        return path
    raise AssertionError("unreachable")


def latest_unfinished(name: str, data_folders: Sequence[Path]) -> Path:
    runs = runs_folder(data_folders)
    for folder in sorted(runs.glob(f"{glob.escape(name)}-????????-??????*"), reverse=True):
        if (folder / RECIPE).is_file() and not Run(folder).is_finished:
            return folder
    raise InputError(
        f"There is no unfinished run of '{name}' in '{runs}'. Give its folder as --out."
    )


def refuse_inside_data(path: Path, data_folders: Sequence[Path]) -> None:
    for folder in data_folders:
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"'{path}' is inside the data, '{folder}'. Write somewhere else.")


def contents(folder: Path) -> list[str]:
    """What a folder holds, apart from our lock and any write that was cut short."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"'{folder}' is a file. Give --out a new folder.")
    names = [path.name for path in folder.glob("*")]
    return [name for name in names if name != _LOCK and not name.endswith(PARTIAL)]


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder for this process alone. The system frees it if the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is using '{folder}'. Wait, or give another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to '{folder}': {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
