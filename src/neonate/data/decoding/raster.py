"""What the reader of a format gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from neonate.spec import PICTURE_CHANNELS, ImageSpec, Shape


@dataclass(frozen=True)
class Raster:
    """The raw values of a deep picture, or of bands, and what its file says about them."""

    values: np.ndarray  # (height, width, channels), with any alpha last.
    are_bands: bool = False
    has_alpha: bool = False
    premultiplied: bool = False
    # How many of the bands a run of pictures takes as grey, grey and alpha, RGB or RGBA, if any.
    picture_bands: int = 0
    bits: int | None = None  # The declared depth of unsigned integers.
    white: float | None = None  # The value of white, where it is not the last that `bits` holds.
    no_data: float | None = None
    is_bare: bool = False  # An array, whose type may say nothing about its depth.
    in_memory: bool = False  # An array that came from no file.
    was_integer: bool = False  # Integers in the file, though rescaled to floats.
    orientation: int = 1
    profile: bytes | None = None

    @property
    def colour(self) -> np.ndarray:
        return self.values[..., :-1] if self.has_alpha else self.values

    @property
    def channels(self) -> int:
        return self.colour.shape[2] if self.are_bands else PICTURE_CHANNELS

    @property
    def number_type(self) -> str:
        return "float" if self.values.dtype.kind == "f" and not self.was_integer else "integer"

    def as_picture(self) -> Raster:
        values, has_alpha = self.values[..., : self.picture_bands], self.picture_bands in (2, 4)
        if self.has_alpha and not has_alpha:
            values, has_alpha = np.dstack([values, self.values[..., -1]]), True
        no_data = None if values.dtype == np.uint8 else self.no_data  # As in any 8-bit picture.
        return replace(self, values=values, has_alpha=has_alpha, are_bands=False, no_data=no_data)


class Opened(NamedTuple):
    """An image whose header has been read. `read` gives an upright 8-bit picture, or raw values."""

    shape: Shape
    read: Callable[[ImageSpec], Image.Image | Raster]
    patient_id: bytes = b""


def upright_shape(shape: Shape, orientation: int) -> Shape:
    is_sideways = orientation in (5, 6, 7, 8)
    return Shape(shape.width, shape.height, shape.channels) if is_sideways else shape


def upright_values(values: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an EXIF or TIFF orientation."""
    if orientation in (3, 4, 6, 7):
        values = values[::-1]
    if orientation in (2, 3, 7, 8):
        values = values[:, ::-1]
    return values.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else values
