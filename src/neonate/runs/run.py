"""A run on disk: its files, and how they are read."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from neonate.data.items import identities
from neonate.errors import InputError, some
from neonate.files import read_csv, write_bytes
from neonate.runs.formats import FORMAT, upgraded_config

RECIPE, CONFIG, WEIGHTS = "recipe.toml", "config.json", "model.safetensors"
METRICS, SUMMARY, IMAGES, REPORT = "metrics.csv", "summary.json", "images.csv", "report.html"
INHERITED, FILTERS, CHECKPOINT = "inherited.csv", "filters.safetensors", "checkpoint.pt"
IDENTITY_COLUMNS = ("hash", "pixel_hash", "group")
_CONFIG_KEYS = {"architecture", "head", "classes", "views", "preprocessing"}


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
        config = run._json(CONFIG)
        if not isinstance(version := config.get("format"), int):
            raise InputError(f"'{run}' is not a run folder: its {CONFIG} is not neonate's.")
        if version > FORMAT:
            raise InputError(f"'{run}' was saved in format {version}. Upgrade neonate to open it.")
        if missing := _CONFIG_KEYS - config.keys():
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
        return upgraded_config(self._json(CONFIG))

    @property
    def summary(self) -> dict[str, Any]:
        return self._json(SUMMARY)

    @property
    def accuracy(self) -> float:
        if "accuracy" not in (summary := self.summary):
            raise InputError(f"'{self}' does not name classes. Its scores are in `summary`.")
        return summary["accuracy"]

    def examples(self, task: str) -> dict[str, Tensor]:
        """The rows of pictures that a task made for the report, if it made any."""
        return self.weights(name) if (self / (name := f"{task}.safetensors")).is_file() else {}

    def weights(self, name: str = WEIGHTS) -> dict[str, Tensor]:
        try:
            return safetensors.torch.load_file(self / name)
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"'{self / name}' is missing or damaged: {error}.") from None

    def save_weights(self, tensors: dict[str, Tensor], name: str = WEIGHTS) -> None:
        # safetensors refuses channels-last tensors, and tensors that share memory.
        plain = {key: each.to("cpu", copy=True).contiguous() for key, each in tensors.items()}
        write_bytes(self / name, safetensors.torch.save(plain))

    def save_examples(self, task: str, rows: dict[str, Tensor]) -> None:
        self.save_weights(rows, f"{task}.safetensors")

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
