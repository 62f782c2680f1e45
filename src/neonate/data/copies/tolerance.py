"""How much a copy may differ: less, the more easily another picture could match by chance."""

import numpy as np

from neonate.data.copies.compare import STILL, ends
from neonate.data.copies.detail import contrast, thumbnails
from neonate.data.copies.filters import batches

STRICT = 0.025  # For pictures with little in them.
_USUAL, _LOOSE = 0.04, 0.25
_CODEC_DAMAGE = 1500  # Over side times contrast: JPEG harms small, faint pictures most.
_TINY_SIDE = 12
_NEAR_WHITE = 240
_SAME_SHADE = 4  # Of 255.


class Tolerance:
    """Judges a link by its two pictures alone."""

    def __init__(self, records: np.ndarray) -> None:
        backdrop, shading, self._white = np.hstack(
            [_shares(records[part]) for part in batches(len(records))]
        )
        side = np.sqrt(records["size"].prod(axis=1))
        tiny, on_backdrop = side < _TINY_SIDE, backdrop > 0.5
        self._limits = (_CODEC_DAMAGE / (side * contrast(records))).clip(_USUAL, _LOOSE)
        self._sparse = tiny | on_backdrop
        self._drawn = tiny | (on_backdrop & (shading < 0.01))
        self._tints = records["colour"] - records["colour"].mean(axis=1, keepdims=True)
        self._tones = np.stack([records["darkest"], records["brightest"]], axis=1).astype(int)

    def allows(self, links: np.ndarray) -> np.ndarray:
        pair = ends(links)
        limit = np.where(self._sparse[pair].all(axis=0), STRICT, self._limits[pair].max(axis=0))
        burnt_out = np.ptp(self._white[pair], axis=0)  # Brightening wiped out the detail here.
        limit = np.minimum(limit + burnt_out / 2, _LOOSE)
        # Shapes and glyphs often match by chance once they may move, or change in two ways.
        retoned = np.ptp(self._tones[pair], axis=0).max(axis=1) > _SAME_SHADE
        redrawn = (links["move"] > STILL) | _recoloured(self._tints[pair])
        redrawn |= retoned & (links["flip"] > 0)
        return (links["distance"] < limit) & ~(self._drawn[pair].any(axis=0) & redrawn)


def _recoloured(tints: np.ndarray) -> np.ndarray:
    strength = np.linalg.norm(tints, axis=2).max(axis=0)
    return np.linalg.norm(tints[0] - tints[1], axis=1) > 2 + strength / 2


def _shares(records: np.ndarray) -> np.ndarray:
    """The shares of each thumbnail that are one plain backdrop, shaded, and nearly white.

    Shaded means clear of the backdrop and of the boldest ink, which are all that a drawing has.
    """
    pictures = thumbnails(records)
    ink = np.abs(pictures - np.median(pictures, axis=(1, 2), keepdims=True))
    faintest, boldest = _around(ink, np.minimum), _around(ink, np.maximum)
    shaded = (faintest > _SAME_SHADE) & (boldest < 0.85 * ink.max(axis=(1, 2), keepdims=True))
    levels = records["darkest"][:, None, None] + pictures * contrast(records)[:, None, None] / 255
    masks = ink < _SAME_SHADE, shaded, levels > _NEAR_WHITE
    return np.stack([mask.mean(axis=(1, 2)) for mask in masks])


def _around(pictures: np.ndarray, extreme: np.ufunc) -> np.ndarray:
    """The least or greatest of each 3 x 3 pixels."""
    rows = extreme(extreme(pictures[:, :-2], pictures[:, 1:-1]), pictures[:, 2:])
    return extreme(extreme(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:])
