"""Each image's likeliest copies, from an inverted index of coarse descriptors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neonate.data.copies.detail import detail, faint, thumbnails
from neonate.data.copies.filters import FLIPS, batches, cosines, filtered, flipped, unit
from neonate.data.copies.signatures import SIDE

NEIGHBOURS = 32
_WAVES = 10
_PROBES = 20  # Cells that each image is compared with.
_USUAL_CELL = 400
_LARGEST_CELL = 4000  # Bounds the work when thousands of images are alike.

# Edges fade out, as a crop changes them most.
_WINDOW = np.sin(np.pi * (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE) ** 0.5
_TO_WAVES = cosines(SIDE, _WAVES) * _WINDOW
_FROM_WAVES = cosines(SIDE, _WAVES).T


@dataclass(frozen=True)
class Neighbours:
    """A row for each image, nearest first. A symmetric neighbour may be listed once a flip."""

    images: np.ndarray
    flips: np.ndarray  # The flip that takes the row's image to the neighbour.
    likeness: np.ndarray  # The cosine of the descriptors; -1 where the row has no more.

    def outside(self, family: np.ndarray) -> np.ndarray:
        return family[self.images] != family[:, None]


def neighbours(records: np.ndarray) -> Neighbours:
    """Each image is stored in its nearest cell, flipped to face the cell's centre. It is then
    compared with those stored in its nearest few cells, under the flips that bring it near."""
    vectors = np.concatenate([_describe(records[part]) for part in batches(len(records))])
    cells, flips = np.divmod(_nearest_cells(vectors, _centres(vectors)), FLIPS)
    stored = _turned(vectors, flips[:, 0])
    members = dict(_grouped(cells[:, 0]))
    found = np.zeros((len(records), NEIGHBOURS), np.int32)  # Image * FLIPS + flip.
    likeness = np.full(found.shape, -1, np.float32)
    for cell_of, flip_of in zip(cells.T, flips.T, strict=True):
        queries = _turned(vectors, flip_of)
        for cell, visitors in _grouped(cell_of):
            if cell not in members:
                continue
            there = members[cell][:_LARGEST_CELL]
            codes = there * FLIPS + _THEN_UNDO[:, flips[there, 0]]
            for part in batches(len(visitors), 256):
                rows = visitors[part]
                scores = queries[rows] @ stored[there].T
                scores[rows[:, None] == there] = -1
                scores = np.hstack([likeness[rows], scores])
                best = np.argpartition(scores, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
                likeness[rows] = np.take_along_axis(scores, best, 1)
                known = np.hstack([found[rows], codes[flip_of[rows]]])
                found[rows] = np.take_along_axis(known, best, 1)
    order = np.argsort(-likeness, axis=1, kind="stable")
    ranked = np.take_along_axis(found, order, 1)
    return Neighbours(ranked // FLIPS, ranked % FLIPS, np.take_along_axis(likeness, order, 1))


def _describe(records: np.ndarray) -> np.ndarray:
    return unit(filtered(detail(thumbnails(records), faint(records), 2.0), _TO_WAVES))


def _flip_matrices() -> np.ndarray:
    """A flip only swaps a descriptor's waves and changes their signs."""
    each_wave = filtered(np.eye(_WAVES**2).reshape(-1, _WAVES, _WAVES), _FROM_WAVES)
    moved = [unit(filtered(flipped(each_wave, flip), _FROM_WAVES.T)) for flip in range(FLIPS)]
    return np.round(moved).astype(np.float32)


_FLIP = _flip_matrices()
# The one flip that equals flip i followed by the undoing of flip j.
_THEN_UNDO = np.tensordot(_FLIP[:, None] @ _FLIP.swapaxes(1, 2), _FLIP, ([2, 3], [1, 2])).argmax(2)


def _turned(vectors: np.ndarray, flips: np.ndarray) -> np.ndarray:
    turned = np.empty_like(vectors)
    for flip, rows in _grouped(flips):
        turned[rows] = vectors[rows] @ _FLIP[flip]
    return turned


def _centres(vectors: np.ndarray) -> np.ndarray:
    """A few steps of k-means on a sample, where an image may flip to meet a centre."""
    count = max(1, len(vectors) // _USUAL_CELL)
    sample = vectors[:: max(1, len(vectors) // (100 * count))]
    centres = sample[:: len(sample) // count][:count].copy()
    for _ in range(3):
        cells, flips = np.divmod(_nearest_cells(sample, centres)[:, 0], FLIPS)
        np.add.at(centres, cells, _turned(sample, flips))
        centres = unit(centres)
    return centres


def _nearest_cells(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each image, cell * FLIPS + flip, nearest first."""
    targets = (centres @ _FLIP.swapaxes(1, 2)).swapaxes(0, 1).reshape(-1, _WAVES**2)
    probes = min(_PROBES, len(targets))
    nearest = np.empty((len(vectors), probes), np.int32)
    for part in batches(len(vectors)):
        scores = vectors[part] @ targets.T
        for probe in range(probes):
            nearest[part, probe] = best = scores.argmax(axis=1)
            scores[np.arange(len(scores)), best] = -np.inf
    return nearest


def _grouped(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=True)
