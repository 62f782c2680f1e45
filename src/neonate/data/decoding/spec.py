"""The form of an image: as it is stored, and as a run wants it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

PICTURE_CHANNELS = 3  # Of a grey picture too.

# The values shown as black and white. As JSON, with any of these keys:
#   "integer", "float"              [black, white], for grey and colour pictures
#   "integer_bands", "float_bands"  [[black, white], ...], one for each band
#   "wide_arrays"                   true if training had deep values in 32- or 64-bit integer arrays
Levels = dict[str, Any]


@dataclass(frozen=True)
class ImageSpec:
    """What every image of a run is decoded to."""

    channels: int
    height: int
    width: int
    levels: Levels = field(default_factory=dict)


class Shape(NamedTuple):
    """One upright image, before it is resized."""

    height: int
    width: int
    channels: int = PICTURE_CHANNELS
