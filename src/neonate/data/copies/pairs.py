"""Which images are copies of each other."""

from hashlib import sha256

import numpy as np

from neonate.data.copies.compare import ends
from neonate.data.copies.families import grow
from neonate.data.copies.look_alikes import without_look_alikes
from neonate.data.copies.neighbours import neighbours
from neonate.data.copies.signatures import FIELDS


def copy_pairs(signatures: np.ndarray) -> np.ndarray:
    """int64, (pairs, 2), sorted, the lower index first: enough pairs to connect each family of
    copies, not every pair in it."""
    signatures = np.ascontiguousarray(signatures)
    seen: dict[bytes, int] = {}
    twins = [seen.setdefault(sha256(each).digest(), at) for at, each in enumerate(signatures)]
    pairs = np.array([twins, range(len(twins))], np.int64).T
    if len(seen) > 1:
        distinct = np.array(list(seen.values()))
        records = signatures[distinct].view(FIELDS)[:, 0]
        near = neighbours(records)
        links = without_look_alikes(records, near, grow(records, near))
        pairs = np.vstack([pairs, distinct[ends(links).T]])
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
