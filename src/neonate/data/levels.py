"""Bringing 16-bit and float images to 8 bits on one scale for a whole data set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# The values shown as black and white, for each kind of deep image: "integer" and "float".
Levels = dict[str, tuple[float, float]]
_USUAL_WHITES = (1, 255, 4095, 65535)
_NO_DATA = (-9999, -32767, -32768)  # What maps and satellite tiles put in their gaps.


class Extent(NamedTuple):
    """The values of one deep image: all of them, and all but the rarest at each end."""

    kind: str
    least: float
    low: float
    high: float
    most: float


def extent(values: np.ndarray) -> Extent:
    real = values[np.isfinite(values) & (values > -1e30) & ~np.isin(values, _NO_DATA)]
    points = np.percentile(real, (0, 0.2, 99.8, 100), method="nearest") if real.size else [0] * 4
    return Extent(_kind(values), *map(float, points))


def fit_levels(extents: Sequence[Extent], stretch: bool) -> Levels:
    """One scale for each kind. Without `stretch`, it is the scale of the apparent bit depth."""
    levels = {}
    for kind in sorted({each.kind for each in extents}):
        points = np.array([each[1:] for each in extents if each.kind == kind])
        (least, low), (high, most) = points[:, :2].min(0), points[:, 2:].max(0)
        if high > low:  # A few hot or dead pixels must not take the contrast from all the others.
            least, most = max(least, low - (high - low)), min(most, high + (high - low))
        levels[kind] = (float(least), float(most)) if stretch else _usual_range(least, most)
    return levels


def to_eight_bits(values: np.ndarray, levels: Levels) -> np.ndarray:
    kind = _kind(values)
    black, white = levels.get(kind) or fit_levels([extent(values)], stretch=False)[kind]
    scaled = (values.astype(np.float32) - black) * (255 / (white - black or 1))
    return np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)


def _kind(values: np.ndarray) -> str:
    return "float" if values.dtype.kind == "f" else "integer"


def _usual_range(least: float, most: float) -> tuple[float, float]:
    slack = 0.2  # Resampled float images overshoot a little.
    if least >= -slack and not 1 + slack < most < 8:
        for white in _USUAL_WHITES:
            if most <= white + slack:
                return 0.0, float(white)
    return float(least), float(most)
