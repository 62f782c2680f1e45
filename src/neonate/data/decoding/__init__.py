"""The one decoder: from a file, a PIL image, an array or a tensor to 8-bit pixels.

`opening` hands a source to the reader of its format: `common`, `tiff`, `dicom` or `arrays`. A
reader gives an 8-bit picture or a `Raster` of raw values, which `levels` brings to 8 bits.
`decoder` puts the steps together.
"""

from neonate.data.decoding.arrays import images_in
from neonate.data.decoding.decoder import Decoded, decode, describe, digest
from neonate.data.decoding.levels import Extent, fit_levels
from neonate.data.decoding.limits import UnreadableError
from neonate.data.decoding.pictures import visible
from neonate.spec import ImageSpec, Levels, Shape

__all__ = [
    "Decoded",
    "Extent",
    "ImageSpec",
    "Levels",
    "Shape",
    "UnreadableError",
    "decode",
    "describe",
    "digest",
    "fit_levels",
    "images_in",
    "visible",
]
