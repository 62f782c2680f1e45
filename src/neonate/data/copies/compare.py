"""How far two thumbnails differ once one is flipped, scaled and shifted onto the other."""

import numpy as np

from neonate.data.copies.detail import detail, faint, thumbnails
from neonate.data.copies.filters import FLIPS, batches, flipped, gaussian, unit
from neonate.data.copies.signatures import SIDE

LINK = np.dtype(
    [
        ("first", "i8"),
        ("second", "i8"),
        ("flip", "u1"),
        ("distance", "f4"),  # One minus the correlation of the aligned detail.
        ("move", "f4"),  # The furthest that an edge moved, as a share of the side.
        ("zoom", "f4"),  # The greater change of width and of height, likewise.
    ]
)
STILL = 0.005  # A smaller move or zoom is an error of measurement.

_MARGIN = 2  # Pixels that a crop may have taken.
_MOST_MOVE = 1.0  # Pixels. Each thumbnail goes half the way, so that both are blurred alike.
_STEPS = 4
_PLACES = np.arange(_MARGIN, SIDE - _MARGIN, dtype=np.float32)
_RAMP = np.linspace(0, 1, len(_PLACES), dtype=np.float32)
_ENDS = np.stack([1 - _RAMP, _RAMP])  # How far each pixel follows the two ends of its line...
_EDGES = np.stack([_ENDS.repeat(len(_PLACES), 1), np.tile(_ENDS, len(_PLACES))])  # ...and 4 edges.
_SLOPE = np.array(np.gradient(np.eye(len(_PLACES)), axis=0), np.float32)
_FRACTIONS = 64  # Of a pixel. A table of weights is far quicker than interpolating.
_READERS = gaussian(np.arange(SIDE * _FRACTIONS) / _FRACTIONS, SIDE, 0.65)


def compare(
    records: np.ndarray, first: np.ndarray, second: np.ndarray, flips: np.ndarray
) -> np.ndarray:
    """A LINK for each pair of indices. The flip is applied to the first of the pair."""
    links = np.zeros(len(first), LINK)
    links["first"], links["second"], links["flip"] = first, second, flips
    for part in batches(len(links)):
        distance, moves = _compare(records[first[part]], records[second[part]], flips[part])
        links["distance"][part] = distance
        links["move"][part] = 2 * np.abs(moves).max(axis=(1, 2)) / SIDE
        links["zoom"][part] = 2 * np.abs(np.diff(moves)).max(axis=(1, 2)) / SIDE
    return links


def ends(links: np.ndarray) -> np.ndarray:
    """(2, links): the indices of the images."""
    return np.stack([links["first"], links["second"]])


def _compare(
    first: np.ndarray, second: np.ndarray, flips: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    one, other = thumbnails(first), thumbnails(second)
    for flip in range(1, FLIPS):
        one[flips == flip] = flipped(one[flips == flip], flip)
    moves = _align(detail(one, faint(first), 2.0), detail(other, faint(second), 2.0))
    one = unit(detail(_moved(one, moves), faint(first), 1.0))
    other = unit(detail(_moved(other, -moves), faint(second), 1.0))
    return np.maximum(1 - np.einsum("ij,ij->i", one, other), 0), moves


def _align(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The moves of (top, bottom), (left, right), by the method of Lucas and Kanade (1981)."""
    moves = np.zeros((len(one), 2, 2), np.float32)
    for _ in range(_STEPS):
        moves += _step(_moved(one, moves), _moved(other, -moves))
        moves = moves.clip(-_MOST_MOVE, _MOST_MOVE)
    return moves


def _moved(pictures: np.ndarray, moves: np.ndarray) -> np.ndarray:
    readers = _READERS[((_PLACES + moves @ _ENDS) * _FRACTIONS + 0.5).astype(np.intp)]
    return readers[:, 0] @ pictures @ np.ascontiguousarray(readers[:, 1].swapaxes(1, 2))


def _step(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The moves that best explain the difference, by least squares."""
    count, both = len(one), one + other
    slopes = np.stack([_SLOPE @ both, both @ np.ascontiguousarray(_SLOPE.T)], axis=1)
    effects = (slopes.reshape(count, 2, 1, -1) * _EDGES).reshape(count, 4, -1)
    curvature = np.einsum("nip,njp->nij", effects, effects)
    damping = np.eye(4, dtype=np.float32)  # Stripes say nothing of a move along them.
    pull = effects @ (other - one).reshape(count, -1, 1)
    return np.linalg.solve(curvature + damping, pull).reshape(count, 2, 2)
