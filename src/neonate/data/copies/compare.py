"""How far two thumbnails differ once one is flipped, scaled and shifted onto the other."""

import numpy as np

from neonate.data.copies.detail import detail, faint, thumbnails
from neonate.data.copies.filters import FLIPS, flipped, gaussian, unit
from neonate.data.copies.signatures import SIDE

_MARGIN = 2  # Pixels that a crop may have taken.
_PLACES = np.arange(_MARGIN, SIDE - _MARGIN, dtype=np.float32)
_RAMP = np.linspace(0, 1, len(_PLACES), dtype=np.float32)
_ENDS = np.stack([1 - _RAMP, _RAMP])  # How each pixel follows the two ends of its line.
_MOST_MOVE = 1.0  # Each thumbnail goes half the way, so that both are blurred alike.
_STEPS_A_PIXEL = 64
_READERS = gaussian(np.arange(SIDE * _STEPS_A_PIXEL) / _STEPS_A_PIXEL, SIDE, 0.65)
_STEPS = 4


def aligned(first: np.ndarray, second: np.ndarray, flips: np.ndarray) -> tuple[np.ndarray, ...]:
    """Gauss-Newton steps (Lucas and Kanade, 1981) on the moves of the four edges."""
    one, other = thumbnails(first), thumbnails(second)
    for flip in range(1, FLIPS):
        one[flips == flip] = flipped(one[flips == flip], flip)
    guides = detail(one, faint(first), 2.0), detail(other, faint(second), 2.0)
    moves = np.zeros((len(one), 2, 2), np.float32)
    for _ in range(_STEPS):
        moves += _step(_moved(guides[0], moves), _moved(guides[1], -moves))
        moves = moves.clip(-_MOST_MOVE, _MOST_MOVE)
    return _moved(one, moves), _moved(other, -moves), moves


def distances(first: np.ndarray, second: np.ndarray, flips: np.ndarray) -> tuple[np.ndarray, ...]:
    """One minus the correlation of the aligned detail, and the largest move, in pixels."""
    one, other, moves = aligned(first, second, flips)
    one, other = unit(detail(one, faint(first), 1.0)), unit(detail(other, faint(second), 1.0))
    return 1 - np.einsum("ij,ij->i", one, other), 2 * np.abs(moves).max(axis=(1, 2))


def _moved(pictures: np.ndarray, moves: np.ndarray) -> np.ndarray:
    readers = _READERS[((_PLACES + moves @ _ENDS) * _STEPS_A_PIXEL + 0.5).astype(np.intp)]
    return readers[:, 0] @ pictures @ np.ascontiguousarray(readers[:, 1].swapaxes(1, 2))


_SLOPE = np.gradient(np.eye(len(_PLACES), dtype=np.float32), axis=0)
_FOLLOW = np.stack([np.repeat(_ENDS, len(_PLACES), axis=1), np.tile(_ENDS, len(_PLACES))])


def _step(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    count, both = len(one), one + other
    slopes = np.stack([_SLOPE @ both, both @ np.ascontiguousarray(_SLOPE.T)], axis=1)
    effects = (slopes.reshape(count, 2, 1, -1) * _FOLLOW).reshape(count, 4, -1)
    curvature = np.einsum("nip,njp->nij", effects, effects) + 0.1 * np.eye(4, dtype=np.float32)
    pull = effects @ (other - one).reshape(count, -1, 1)
    return np.linalg.solve(curvature, pull).reshape(count, 2, 2)
