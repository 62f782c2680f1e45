"""Which images are copies of each other."""

from collections.abc import Callable
from hashlib import sha256

import numpy as np
from PIL import Image

from neonate.data.copies.families import grow, without_look_alikes
from neonate.data.copies.signatures import FIELDS


def copy_pairs(
    signatures: np.ndarray, look: Callable[[int], Image.Image | None] | None = None
) -> np.ndarray:
    """int64, (pairs, 2), sorted, the lower index first: enough pairs to connect each family of
    copies, not every pair in it. The signatures alone decide, so `look` is never called."""
    signatures = np.ascontiguousarray(signatures)
    seen: dict[bytes, int] = {}
    twins = [seen.setdefault(sha256(each).digest(), at) for at, each in enumerate(signatures)]
    pairs = np.array([twins, range(len(twins))], np.int64).T
    if len(seen) > 1:
        distinct = np.array(list(seen.values()))
        records = signatures[distinct].view(FIELDS)[:, 0]
        links = without_look_alikes(records, grow(records))
        pairs = np.vstack([pairs, distinct[np.stack([links["first"], links["second"]], axis=1)]])
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
