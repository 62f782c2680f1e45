"""Bringing deep values to 8 bits, on one scale for a whole data set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neonate.data.decoding.limits import UnreadableError
from neonate.data.decoding.raster import Raster
from neonate.spec import PICTURE_CHANNELS, Levels

Scale = Sequence[float] | Sequence[Sequence[float]]  # Black and white, or those of each band.
EIGHT_BITS = (0.0, 255.0)
_USUAL_WHITES = (1, 255, 4095, 65535)
_NO_DATA = (-9999, -32767, -32768)  # What maps and satellite tiles put in their gaps.
_SLACK = 0.2  # Resampled float images overshoot a little.
_NO_POINTS = (1.0, 1.0, 0.0, 0.0)  # An empty range, for an image that is all gap.
_WIDE_ARRAYS = "wide_arrays"


class Extent(NamedTuple):
    """The values of one deep image."""

    kind: str  # Its key in the levels.
    # For the picture or for each band: least, low, high and most. The inner two omit the rarest.
    points: tuple[tuple[float, ...], ...]
    is_wide_array: bool = False

    @property
    def range(self) -> tuple[float, float]:
        return _range(np.array(self.points), trim=False)

    @property
    def fits_eight_bits(self) -> bool:
        least, most = self.range
        return self.kind.startswith("integer") and least >= 0 and most <= 255


def fit_levels(extents: Sequence[Extent], stretch: bool) -> Levels:
    """A scale for each kind of image, and for each band.

    Without `stretch`, pictures get the scale of their apparent bit depth.
    """
    levels: Levels = {}
    if any(each.is_wide_array and not each.fits_eight_bits for each in extents):
        levels[_WIDE_ARRAYS] = True
    else:
        extents = [each for each in extents if not each.is_wide_array]
    for kind in sorted({each.kind for each in extents}):
        points = np.array([each.points for each in extents if each.kind == kind])
        scales = [_range(band) for band in points.swapaxes(0, 1)]
        if not stretch and len(scales) in (1, PICTURE_CHANNELS):
            scales = [_usual_range(*_range(points.reshape(-1, 4)))] * len(scales)
        levels[kind] = scales if len(scales) > 1 else scales[0]
    return levels


def kind_of(raster: Raster) -> str:
    return raster.number_type + ("_bands" if raster.are_bands else "")


def extent_of(raster: Raster) -> Extent:
    parts = np.moveaxis(raster.colour, 2, 0) if raster.are_bands else [raster.colour]
    points = tuple(_points(part, raster.no_data) for part in parts)
    return Extent(kind_of(raster), points, _is_wide_array(raster))


def scale_for(raster: Raster, levels: Levels, may_guess: bool) -> Scale:
    """The run's scale for such an image, or else the one that the image declares."""
    fitted = levels.get(kind_of(raster))
    if fitted and (not _is_wide_array(raster) or _WIDE_ARRAYS in levels):
        return fitted
    extent = extent_of(raster)
    if raster.is_bare and extent.fits_eight_bits:
        return EIGHT_BITS
    if fitted:
        return fitted
    least, most = extent.range
    if extent.kind == "float" and raster.in_memory and least < -_SLACK:
        raise UnreadableError("its values are not from 0 to 1; leave out any Normalize")
    if raster.are_bands and any(kind.endswith("_bands") for kind in levels):
        trained = "integer" if raster.number_type == "float" else "float"
        raise UnreadableError(
            f"its bands hold {raster.number_type} values, but the run was trained on {trained} "
            "ones; give it in the type and units of the training images"
        )
    if white := _declared_white(raster, least, most):
        return 0.0, white
    if may_guess:
        return _usual_range(least, most)
    raise UnreadableError(
        f"its {raster.number_type} values run from {least:g} to {most:g}, which does not tell what "
        "is white, and the run was trained on no such image; convert it to 8 bits as the training "
        "images were, or train on images like it"
    )


def own_scale(extent: Extent) -> Scale:
    """The scale that shows one image best, whatever the others are like."""
    if extent.is_wide_array and extent.fits_eight_bits:
        return EIGHT_BITS
    return [_range(np.array([band])) for band in extent.points]


def to_eight_bits(raster: Raster, scale: Scale) -> np.ndarray:
    """The raster's values as uint8, with any alpha still last. No data is black."""
    pixels = np.empty(raster.values.shape, np.uint8)
    scales = np.broadcast_to(np.array(scale, float), (raster.colour.shape[2], 2)).tolist()
    if raster.has_alpha:
        alpha = extent_of(Raster(raster.values[..., -1:]))
        scales.append(_usual_range(*_range(np.array(alpha.points))))
    for index, (black, white) in enumerate(scales):  # One at a time, to bound the memory.
        band = raster.values[..., index]
        with np.errstate(over="ignore", invalid="ignore"):  # Gaps may hold the least float.
            scaled = (band.astype(np.float32) - black) * (255 / (white - black or 1))
            if raster.no_data is not None and index < raster.colour.shape[2]:
                scaled[band == raster.no_data] = 0
        pixels[..., index] = np.nan_to_num(scaled).clip(0, 255).round()
    return pixels


def undo_to_tensor(raster: Raster) -> Raster:
    """The 8-bit image that an array of floats was made from, if it was made from one."""
    if not raster.is_bare or raster.number_type != "float":
        return raster
    pixels = (raster.values.clip(0, 1) * 255).round()
    is_exact = np.abs(pixels / 255 - raster.values).max() < 1e-6
    return replace(raster, values=pixels.astype(np.uint8)) if is_exact else raster


def _is_wide_array(raster: Raster) -> bool:
    """Integers of a type that arithmetic gives, and so no sign of depth, as 16 bits would be."""
    return raster.is_bare and raster.number_type == "integer" and raster.values.itemsize != 2


def _declared_white(raster: Raster, least: float, most: float) -> float | None:
    if raster.number_type == "float":
        return 1.0 if least >= -_SLACK and most <= 1 + _SLACK else None
    if raster.bits is None:
        return None
    white = raster.white or 2.0**raster.bits - 1
    if raster.bits == 16 and most < white / 16:
        # Dark, or from a 12-bit camera? Only steps of a widened 8-bit picture settle it.
        return white if any(not (raster.colour % step).any() for step in (256, 257)) else None
    return white if least >= 0 and most <= white else None


def _points(values: np.ndarray, no_data: float | None) -> tuple[float, ...]:
    with np.errstate(over="ignore"):
        is_real = np.isfinite(values) & (values > -1e30) & ~np.isin(values, _NO_DATA)
        real = values[is_real if no_data is None else is_real & (values != no_data)]
    if not real.size:
        return _NO_POINTS
    return tuple(map(float, np.percentile(real, (0, 0.2, 99.8, 100), method="nearest")))


def _range(points: np.ndarray, trim: bool = True) -> tuple[float, float]:
    """The range of some images, from a row of points for each."""
    points = points[points[:, 0] <= points[:, 3]]
    if not points.size:
        return 0.0, 0.0
    (least, low), (high, most) = points[:, :2].min(0), points[:, 2:].max(0)
    if trim and high > low:  # A few hot or dead pixels must not take the contrast from the others.
        least, most = max(least, low - (high - low)), min(most, high + (high - low))
    return float(least), float(most)


def _usual_range(least: float, most: float) -> tuple[float, float]:
    if least >= -_SLACK and not 1 + _SLACK < most < 8:
        for white in _USUAL_WHITES:
            if most <= white + _SLACK:
                return 0.0, float(white)
    return least, most
