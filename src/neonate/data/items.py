"""What a data source lists."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "eval"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNLABELLED = "unlabelled"  # The split of an image whose label a run guesses.
TAG_SEPARATOR = "|"
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


class File(Protocol):
    """A `Path`, or a member of an archive."""

    @property
    def name(self) -> str: ...

    def read_bytes(self) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Item:
    """One labelled image. `source` is its file, or a function that returns the picture.

    `label` is a class name, a number as text, or tags joined by `TAG_SEPARATOR` ("" for none).
    """

    path: str
    source: File | Callable[[], Any]
    label: str
    split: str = "train"
    group: str = ""
    # Known after decoding. Two images are the same if either hash is.
    hash: str = ""
    pixel_hash: str = ""
    patient: str = ""  # A digest of a DICOM file's patient id.
    picture: str = ""  # Shared with its near-copies: the least pixel hash among them.

    @property
    def identities(self) -> tuple[str, ...]:
        keys = identities(self.hash, self.pixel_hash, self.group, self.patient)
        return (*keys, self.picture or self.hash)


def identities(
    file_hash: str, pixel_hash: str, group: str = "", patient: str = ""
) -> tuple[str, ...]:
    """Keys of which images on different sides of a split must share none."""
    named = {"group": group, "patient": patient}.items()
    return (file_hash, pixel_hash, *(f"{kind} {name}" for kind, name in named if name))


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass
class Listing:
    items: list[Item]
    # The classes that training should have, whether or not they have images; or the tags of every
    # split; or nothing, for a number.
    classes: list[str]
    skipped: list[Skipped] = field(default_factory=list)
    published: bool = False  # Its split is official, and is kept as it is.
    task: str = "classes"  # Or "tags" or "number".
    blank: list[Item] = field(default_factory=list)  # A table's training rows that have no label.

    @classmethod
    def of(cls, items: list[Item], skipped: Iterable[Skipped] = ()) -> Self:
        classes = in_order(item.label for item in items if item.split == "train")
        return cls(items, classes, list(skipped))

    def split(self, name: str) -> list[Item]:
        return [item for item in self.items if item.split == name]


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, sorted. If all are numbers, 2 comes before 10."""
    ordered = sorted(set(names))
    return sorted(ordered, key=float) if all(map(_PLAIN_NUMBER.fullmatch, ordered)) else ordered


def tidy(name: str) -> str:
    """One spelling for a class or group: macOS stores accents decomposed, and cells get padded."""
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip()
