"""The size and form of the images that a network is given."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

PICTURE_CHANNELS = 3  # Of a grey picture too.

# The values shown as black and white. As JSON, with any of these keys:
#   "integer", "float"              [black, white], for grey and colour pictures
#   "integer_bands", "float_bands"  [[black, white], ...], one for each band
#   "wide_arrays"                   true if training had deep values in 32- or 64-bit integer arrays
Levels = dict[str, Any]


class Size(NamedTuple):
    height: int
    width: int

    @classmethod
    def parse(cls, written: int | str) -> Self:
        """From `80`, or from `128x64`, which gives the width first."""
        width, _, height = str(written).lower().partition("x")
        return cls(int(height or width), int(width))

    @property
    def written(self) -> int | str:
        return self.width if self.is_square else f"{self.width}x{self.height}"

    @property
    def is_square(self) -> bool:
        return self.height == self.width

    @property
    def area(self) -> int:
        return self.height * self.width

    def times(self, factor: float) -> Size:
        return Size(*(max(1, round(factor * side)) for side in self))

    def __str__(self) -> str:
        return str(self.written)


class Shape(NamedTuple):
    """One upright image, before it is resized."""

    height: int
    width: int
    channels: int = PICTURE_CHANNELS


@dataclass(frozen=True)
class ImageSpec:
    """What decoding gives, the cache holds, and a network, its export and `predict` take."""

    channels: int
    height: int
    width: int
    levels: Levels = field(default_factory=dict)

    @property
    def size(self) -> Size:
        return Size(self.height, self.width)

    @property
    def values(self) -> int:
        """In one image."""
        return self.channels * self.height * self.width

    def at(self, size: Size) -> Self:
        return replace(self, height=size.height, width=size.width)
