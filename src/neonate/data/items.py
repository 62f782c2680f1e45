"""What a data source lists, and what those items are once decoded."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "eval"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True, slots=True)
class Item:
    """One labelled image. `source` is its file, or a function that returns the picture."""

    path: str
    source: Path | Callable[[], Any]
    label: str
    split: str = "train"
    group: str = ""
    # Known after decoding. Two images are the same if either hash is.
    hash: str = ""
    pixel_hash: str = ""

    @property
    def identities(self) -> tuple[str, ...]:
        return identities(self.hash, self.pixel_hash, self.group)


def identities(file_hash: str, pixel_hash: str, group: str = "") -> tuple[str, ...]:
    """Keys of which images on different sides of a split must share none."""
    return (file_hash, pixel_hash, f"group {group}") if group else (file_hash, pixel_hash)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass
class Listing:
    items: list[Item]
    classes: list[str]  # Those that training should have, whether or not they have images.
    skipped: list[Skipped] = field(default_factory=list)
    published: bool = False  # Its split is official, and is kept as it is.

    @classmethod
    def of(cls, items: list[Item], skipped: Iterable[Skipped] = ()) -> Self:
        classes = sorted({item.label for item in items if item.split == "train"})
        return cls(items, classes, list(skipped))

    def split(self, name: str) -> list[Item]:
        return [item for item in self.items if item.split == name]


@dataclass(frozen=True)
class Images:
    """Decoded items. Item `i` is row `rows[i]` of `pixels`, which may be memory-mapped."""

    items: list[Item]
    pixels: np.ndarray  # uint8, (any, side, side, 3)
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.items)

    def select(self, indices: Sequence[int] | np.ndarray) -> Self:
        rows = self.rows[np.asarray(indices, dtype=np.int64)]
        return replace(self, items=[self.items[index] for index in indices], rows=rows)

    def where(self, keep: Callable[[Item], bool]) -> Self:
        return self.select([index for index, item in enumerate(self.items) if keep(item)])

    def read(self, indices: Sequence[int] | np.ndarray | slice) -> np.ndarray:
        return np.asarray(self.pixels[self.rows[indices]])

    def fingerprint(self, also: bytes = b"") -> str:
        content = ascii([(item.hash, item.label) for item in self.items]).encode()
        return hashlib.sha256(content + also).hexdigest()

    def targets(self, classes: Sequence[str]) -> np.ndarray:
        number = {name: index for index, name in enumerate(classes)}
        return np.array([number[item.label] for item in self.items], dtype=np.int64)


def spread(total: int, most: int) -> np.ndarray:
    """At most `most` indices, evenly spaced, and so across every class of a sorted list."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)


def tidy(name: str) -> str:
    """One spelling for a class or group: macOS stores accents decomposed, and cells get padded."""
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip()
