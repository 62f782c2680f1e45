"""A run on disk: its files, and how they are checked as they are read."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from neonate.errors import InputError, some
from neonate.files import check_seal, read_csv, read_json, write_bytes, write_sealed
from neonate.runs.formats import FORMAT, upgraded_config
from neonate.text import framed

RECIPE, CONFIG, WEIGHTS = "recipe.toml", "config.json", "model.safetensors"
METRICS, SUMMARY, IMAGES, REPORT = "metrics.csv", "summary.json", "images.csv", "report.html"
INHERITED, SIGNATURES = "inherited.csv", "signatures.safetensors"
FILTERS, CHECKPOINT = "filters.safetensors", "checkpoint.pt"
FAMILIARITY, FOLDS = "familiarity.safetensors", "folds"
_CONFIG_KEYS = {"architecture", "head", "classes", "views", "preprocessing"}
_RESTORE = "Restore it from a copy, or train the run again"


@dataclass(frozen=True)
class Run(PathLike[str]):
    """A run on disk. It can be given wherever a path can."""

    folder: Path

    @classmethod
    def open(cls, source: str | PathLike[str]) -> Run:
        """A run that has its weights."""
        run = cls(Path(source).expanduser())
        if not (run / CONFIG).is_file():
            raise InputError(f"'{run}' is not a run folder: it has no {CONFIG}.")
        config = run.config
        is_sealed = config["format"] == 1 or "checksums" in config
        if not is_sealed or not (run.is_finished or (run / WEIGHTS).is_file()):
            raise InputError(f"'{run}' has no {WEIGHTS} yet. Finish it with --resume.")
        return run

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return str(self.folder)

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def _repr_html_(self) -> str | None:
        """A notebook shows the report."""
        return framed(self / REPORT) if self.is_finished else None

    @property
    def is_finished(self) -> bool:
        return (self / SUMMARY).is_file()

    @property
    def config(self) -> dict[str, Any]:
        config = read_json(self / CONFIG)
        if not isinstance(version := config.get("format"), int):
            raise InputError(f"'{self}' is not a run folder: its {CONFIG} is not neonate's.")
        if version > FORMAT:
            raise InputError(f"'{self}' was saved in format {version}. Upgrade neonate to open it.")
        if missing := _CONFIG_KEYS - config.keys():
            raise InputError(f"'{self / CONFIG}' is damaged: it lacks {some(sorted(missing))}.")
        if version > 1 or "checksum" in config:
            check_seal(config, self / CONFIG)
        return upgraded_config(config)

    @property
    def summary(self) -> dict[str, Any]:
        summary = read_json(self / SUMMARY)
        if "checksum" in summary:
            check_seal(summary, self / SUMMARY)
        return summary

    @property
    def accuracy(self) -> float:
        if "accuracy" not in (summary := self.summary):
            raise InputError(f"'{self}' does not name classes. Its scores are in `summary`.")
        return summary["accuracy"]

    def seal(self, config: dict[str, Any]) -> None:
        """Write `config.json`, with a checksum of each file that neonate will read again."""
        paths = [
            path for end in ("safetensors", "csv", "toml") for path in self.folder.glob(f"*.{end}")
        ]
        checksums = {path.name: _checksum(path.name, path.read_bytes()) for path in sorted(paths)}
        write_sealed(self / CONFIG, config | {"checksums": checksums})

    def has(self, name: str) -> bool:
        """Whether the run was saved with this file, even if the file is now lost."""
        checksums = self.config.get("checksums")
        return (self / name).is_file() if checksums is None else name in checksums

    def read(self, name: str) -> bytes:
        """A file's content, if it is as it was saved."""
        try:
            content = (self / name).read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read '{self / name}': {error.strerror}. This needs the whole run folder."
            ) from None
        if self.config.get("checksums", {}).get(name) not in (None, _checksum(name, content)):
            raise InputError(f"'{self / name}' is damaged or was edited. {_RESTORE}.")
        return content

    def table(self, name: str) -> list[dict[str, str]]:
        self.read(name)
        return read_csv(self / name)

    def weights(self, name: str = WEIGHTS) -> dict[str, Tensor]:
        try:
            tensors = safetensors.torch.load(self.read(name))
        except safetensors.SafetensorError as error:
            raise InputError(f"'{self / name}' is damaged: {error}. {_RESTORE}.") from None
        if "checksums" not in self.config and any(map(_is_implausible, tensors.items())):
            raise InputError(f"'{self / name}' is damaged: it has NaN or a blank. {_RESTORE}.")
        return tensors

    def save_weights(self, tensors: dict[str, Tensor], name: str = WEIGHTS) -> None:
        # safetensors refuses channels-last tensors, and tensors that share memory.
        plain = {key: each.to("cpu", copy=True).contiguous() for key, each in tensors.items()}
        write_bytes(self / name, safetensors.torch.save(plain))

    def examples(self, task: str) -> dict[str, Tensor]:
        """The rows of pictures that a task made for the report, if it made any."""
        return self.weights(name) if self.has(name := _examples_file(task)) else {}

    def save_examples(self, task: str, rows: dict[str, Tensor]) -> None:
        self.save_weights(rows, _examples_file(task))

    def checkpoint(self) -> dict[str, Any] | None:
        if not (path := self / CHECKPOINT).is_file():
            return None
        try:
            with zipfile.ZipFile(path) as archive:  # torch writes checksums, but reads none.
                if archive.testzip():
                    raise zipfile.BadZipFile
            return torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged file can make the reader raise anything.
            raise InputError(
                f"'{path}' is damaged. Delete it to train this run from its start."
            ) from error

    def save_checkpoint(self, content: dict[str, Any]) -> None:
        buffer = io.BytesIO()  # Given a file, torch.save hides a full disk behind its own error.
        torch.serialization.set_crc32_options(True)  # As it is, unless the host turned it off.
        torch.save(content, buffer)
        write_bytes(self / CHECKPOINT, buffer.getbuffer())


def _examples_file(task: str) -> str:
    return f"{task.replace(':', '.')}.safetensors"  # Windows has no colon in a name.


def _checksum(name: str, content: bytes) -> str:
    """Git and file transfers may change a text file's line ends."""
    is_text = not name.endswith(".safetensors")
    return hashlib.sha256(content.replace(b"\r\n", b"\n") if is_text else content).hexdigest()


def _is_implausible(named: tuple[str, Tensor]) -> bool:
    """For format 1, which has no checksums. Training leaves no variance at zero."""
    name, tensor = named
    is_blank = name.startswith("backbone.groups.") and name.endswith("_var") and not tensor.all()
    return is_blank or bool(tensor.isnan().any())
