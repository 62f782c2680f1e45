"""Which images are one picture, and which must stay on one side of a split."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from neonate.data.cache import remembered
from neonate.data.copies import SIGNATURE_BYTES, copy_pairs
from neonate.data.decoding import digest
from neonate.data.images import Images
from neonate.data.items import UNLABELLED, Item, identities
from neonate.version import code_hash

IDENTITY_COLUMNS = ("hash", "pixel_hash", "group", "patient")


@dataclass(frozen=True)
class Seen:
    """The images that a model has learned from, as far as is needed to know them again."""

    rows: list[dict[str, str]] = field(default_factory=list)  # With `IDENTITY_COLUMNS`.
    signatures: np.ndarray = field(default_factory=lambda: np.empty((0, SIGNATURE_BYTES), np.uint8))
    unlabelled: tuple[int, ...] = ()  # The numbers of the signatures whose images had no label.

    @classmethod
    def of(cls, items: Iterable[Item], signatures: np.ndarray) -> Seen:
        rows = [{column: getattr(item, column) for column in IDENTITY_COLUMNS} for item in items]
        return cls(rows, signatures)

    def labelled(self) -> Seen:
        rows = [row for row in self.rows if row.get("split") != UNLABELLED]
        return Seen(rows, np.delete(self.signatures, self.unlabelled, axis=0))

    def identities(self) -> set[str]:
        keys = (
            identities(*(row.get(column, "") for column in IDENTITY_COLUMNS)) for row in self.rows
        )
        return {key for each in keys for key in each}


def with_copies_marked(
    images: Images, signatures: np.ndarray | None, earlier: Seen
) -> tuple[Images, set[str]]:
    """Give all forms of a picture one `Item.picture`. Also give the identities seen `earlier`.

    `signatures` are by row of the pixels. Without them, only exact copies are found.
    """
    keys: list[list[Hashable]] = [[item.hash, item.pixel_hash] for item in images.items]
    if signatures is not None:
        keys += [[] for _ in earlier.signatures]
        for number, pair in enumerate(_pairs(signatures[images.rows], earlier.signatures)):
            for index in pair:
                keys[index].append(number)
    items, seen = list(images.items), earlier.identities()
    for family in connected(keys):
        if ours := [index for index in family if index < len(items)]:
            picture = min(items[index].pixel_hash for index in ours)
            for index in ours:
                items[index] = replace(items[index], picture=picture)
            if len(ours) < len(family) or any(items[index].pixel_hash in seen for index in ours):
                seen.add(picture)
    # The earlier model may not have known the groups that its images are in.
    seen.update(
        *[
            item.identities
            for item in items
            if not seen.isdisjoint(item.identities[:2]) or item.picture in seen
        ]
    )
    return replace(images, items=items), seen


def by_picture(items: Iterable[Item]) -> dict[str, list[Item]]:
    forms = defaultdict(list)
    for item in items:
        forms[item.picture].append(item)
    return forms


def conflicts(items: Iterable[Item]) -> list[list[Item]]:
    """The forms of each picture that has more than one label."""
    return [each for each in by_picture(items).values() if len({item.label for item in each}) > 1]


def connected(keys: Sequence[Sequence[Hashable]]) -> list[list[int]]:
    """The indices of the things that any chain of shared keys joins, in order of first member."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first: dict[Hashable, int] = {}
    links = [(at, first.setdefault(key, at)) for at, each in enumerate(keys) for key in each]
    ends = np.array(links, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links), bool), tuple(ends)), (len(keys), len(keys)))
    families = defaultdict(list)
    for index, number in enumerate(connected_components(graph, directed=False)[1].tolist()):
        families[number].append(index)
    return list(families.values())


def _pairs(*parts: np.ndarray) -> list[list[int]]:
    signatures = np.concatenate(parts)
    name = f"copies-{code_hash('data/copies')}-{digest(signatures.tobytes())[:32]}"
    return remembered(name, lambda: copy_pairs(signatures).tolist())
