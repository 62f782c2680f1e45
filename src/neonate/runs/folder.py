"""The run folder: its files, how one is claimed, and how one is opened."""

import glob
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from neonate.data.items import identities
from neonate.errors import InputError, some
from neonate.files import PARTIAL, read_csv, write_bytes

FORMAT = 1
RECIPE, CONFIG, WEIGHTS = "recipe.toml", "config.json", "model.safetensors"
METRICS, SUMMARY, IMAGES, REPORT = "metrics.csv", "summary.json", "images.csv", "report.html"
INHERITED, FILTERS, CHECKPOINT = "inherited.csv", "filters.safetensors", "checkpoint.pt"
EDGE_MAPS = "edges.safetensors"
IDENTITY_COLUMNS = ("hash", "pixel_hash", "group")
_CONFIG_KEYS = {"architecture", "head", "classes", "views", "preprocessing"}
_LOCK = ".lock"


@dataclass(frozen=True)
class Run(PathLike[str]):
    """A run on disk. It can be given wherever a path can."""

    folder: Path

    @classmethod
    def open(cls, source: str | PathLike[str], needing: Sequence[str] = ()) -> "Run":
        """A run that has its weights."""
        run = cls(Path(source).expanduser())
        if not (run / CONFIG).is_file():
            raise InputError(f"'{run}' is not a run folder: it has no {CONFIG}.")
        if not isinstance(version := run.config.get("format"), int):
            raise InputError(f"'{run}' is not a run folder: its {CONFIG} is not neonate's.")
        if version > FORMAT:
            raise InputError(f"'{run}' was saved in format {version}. Upgrade neonate to open it.")
        if missing := _CONFIG_KEYS - run.config.keys():
            raise InputError(f"'{run / CONFIG}' is damaged: it lacks {some(sorted(missing))}.")
        for name in needing:
            if not (run / name).is_file():
                raise InputError(
                    f"'{run}' has no {name}, which this needs. Use the whole run folder."
                )
        if not (run / WEIGHTS).is_file():
            raise InputError(f"'{run}' has no {WEIGHTS} yet. Finish it with --resume.")
        return run

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return str(self.folder)

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    @property
    def is_finished(self) -> bool:
        return (self / SUMMARY).is_file()

    @property
    def config(self) -> dict[str, Any]:
        return self._json(CONFIG)

    @property
    def summary(self) -> dict[str, Any]:
        return self._json(SUMMARY)

    @property
    def accuracy(self) -> float:
        return self.summary["accuracy"]

    def weights(self, name: str = WEIGHTS) -> dict[str, Tensor]:
        try:
            return safetensors.torch.load_file(self / name)
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"'{self / name}' is missing or damaged: {error}.") from None

    def save_weights(self, tensors: dict[str, Tensor], name: str = WEIGHTS) -> None:
        # safetensors refuses channels-last tensors, and tensors that share memory.
        plain = {key: each.to("cpu", copy=True).contiguous() for key, each in tensors.items()}
        write_bytes(self / name, safetensors.torch.save(plain))

    def checkpoint(self) -> dict[str, Any] | None:
        if not (self / CHECKPOINT).is_file():
            return None
        try:
            return torch.load(self / CHECKPOINT, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged file can make the reader raise anything.
            raise InputError(
                f"'{self / CHECKPOINT}' is damaged. Delete it to train this run from its start."
            ) from error

    def save_checkpoint(self, content: dict[str, Any]) -> None:
        buffer = io.BytesIO()  # Given a file, torch.save hides a full disk behind its own error.
        torch.save(content, buffer)
        write_bytes(self / CHECKPOINT, buffer.getbuffer())

    def trained_on(self) -> list[dict[str, str]]:
        """A row for each image that this run, or any run behind its starting weights, learned."""
        rows = [
            row
            for name in (IMAGES, INHERITED)
            if (self / name).is_file()
            for row in read_csv(self / name)
        ]
        if any(not row.keys() >= set(IDENTITY_COLUMNS) for row in rows):
            raise InputError(f"'{self / IMAGES}' is damaged: it lacks the images' hashes.")
        return [row for row in rows if row.get("split", "train") == "train"]

    def _json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self / name).read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"'{self / name}' is missing or damaged: {error}.") from None


def identities_of(rows: Sequence[dict[str, str]]) -> set[str]:
    return {each for row in rows for each in identities(*(row[key] for key in IDENTITY_COLUMNS))}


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
