"""A thumbnail's detail, which changes of brightness and contrast leave alone."""

import numpy as np

from neonate.data.copies.filters import blurred

_FAINT_LEVELS = 0.5  # Detail under this many grey levels may be the work of a codec...
_FAINT_SHARE = 0.01  # ...and under this share of the picture's range, of resampling.


def thumbnails(records: np.ndarray) -> np.ndarray:
    return records["thumbnail"].astype(np.float32)


def contrast(records: np.ndarray) -> np.ndarray:
    """The grey levels that each thumbnail spans."""
    return np.maximum(records["brightest"].astype(np.float32) - records["darkest"], 1)


def faint(records: np.ndarray) -> np.ndarray:
    """The strength, in each thumbnail's own units, below which detail counts for little."""
    return 255 * (_FAINT_LEVELS / contrast(records) + _FAINT_SHARE)[:, None, None]


def detail(pictures: np.ndarray, floor: np.ndarray, sigma: float) -> np.ndarray:
    """What a blur removes, evened out so that a bold outline counts no more than the veins
    inside it: look-alikes share the outline, and only copies share the veins."""
    fine = pictures - blurred(pictures, sigma)
    return fine / np.sqrt(blurred(fine * fine, 1.5 * sigma) + floor * floor)
