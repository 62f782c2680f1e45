"""Which images are copies of each other."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from neonate.data.copies.compare import distances
from neonate.data.copies.neighbours import batches, neighbours
from neonate.data.copies.signatures import FIELDS


def copy_pairs(
    signatures: np.ndarray, look: Callable[[int], Image.Image | None] | None = None
) -> np.ndarray:
    """int64, (pairs, 2). The connected components of the pairs are the families of copies."""
    pairs = [np.empty((0, 2), np.int64)]
    if len(signatures) > 1:
        records = np.ascontiguousarray(signatures).view(FIELDS)[:, 0]
        others, flips, likeness = neighbours(records)
        first, rank = np.nonzero(likeness[:, :4] > 0.6)
        second, flip = others[first, rank], flips[first, rank]
        for part in batches(len(first)):
            near = distances(records[first[part]], records[second[part]], flip[part])[0] < 0.05
            pairs.append(np.stack([first[part], second[part]], axis=1)[near])
    return np.concatenate(pairs)
