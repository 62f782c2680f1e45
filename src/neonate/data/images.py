"""Decoded items, and their pixels."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neonate.data.items import Item


@dataclass(frozen=True)
class Images:
    """Decoded items. Item `i` is row `rows[i]` of `pixels`, which may be memory-mapped."""

    items: list[Item]
    pixels: np.ndarray  # uint8, (any, height, width, channels)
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

    @property
    def labels(self) -> list[str]:
        return [item.label for item in self.items]


def spread(total: int, most: int) -> np.ndarray:
    """At most `most` indices, evenly spaced, and so across every class of a sorted list."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)
