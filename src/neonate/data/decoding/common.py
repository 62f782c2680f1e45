"""PIL images, and the formats that Pillow reads: JPEG, PNG, WebP and the like."""

import logging
import warnings
from dataclasses import replace
from functools import cache
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from neonate.data.decoding.limits import MAX_PIXELS
from neonate.data.decoding.raster import Opened, Raster, upright_shape
from neonate.errors import missing_extra
from neonate.spec import ImageSpec, Shape

_LEAST_DRAFT = 375  # An eighth of a 12-megapixel photograph.
_JPEG2000_CODESTREAM = b"\xff\x4f\xff\x51"


def open_picture(picture: Image.Image) -> Opened:
    return Opened(_shape(picture), lambda spec: _loaded(picture))


def open_common(stream: BinaryIO, may_be_heif: bool = False) -> Opened:
    # Given a name, Pillow would map the file into memory, which scrambles a sideways TIFF.
    formats = (*_formats(), _heif_format()) if may_be_heif else _formats()
    picture = Image.open(stream, formats=formats)

    def read(spec: ImageSpec) -> Image.Image | Raster:
        if picture.format in ("JPEG", "MPO"):  # The draft of a HEIC would be its thumbnail.
            _draft(picture, spec)
        elif picture.mode in ("LA", "RGB", "RGBA") and (bits := _bits(picture, stream)) > 8:
            return _read_deep_colour(picture, stream, bits)
        return _loaded(picture)

    return Opened(_shape(picture), read)


@cache
def _formats() -> tuple[str, ...]:
    """Pillow's own guard is raised to our limit: it would refuse a 200-megapixel photograph."""
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    return ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")


@cache
def _heif_format() -> str:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise missing_extra("HEIC", "heic") from None
    register_heif_opener()
    return "HEIF"


def _shape(picture: Image.Image) -> Shape:
    shape = Shape(picture.height, picture.width)
    if picture.format == "TIFF" or (picture.format == "PNG" and "exif" not in picture.info):
        return shape  # A TIFF's is upright already. A PNG would be decoded in search of a tag.
    return upright_shape(shape, _orientation(picture))


def _orientation(picture: Image.Image) -> int:
    return picture.getexif().get(ExifTags.Base.Orientation, 1)


def _draft(jpeg: ImageFile.ImageFile, spec: ImageSpec) -> None:
    """A large JPEG decodes far faster at a reduced scale.

    With a floor under that scale, its pixel hash is the same in runs of any usual size.
    """
    if min(jpeg.size) >= 2 * _LEAST_DRAFT:
        needed = upright_shape(Shape(spec.height, spec.width), _orientation(jpeg))
        jpeg.draft(None, (max(needed.width, _LEAST_DRAFT), max(needed.height, _LEAST_DRAFT)))


def _loaded(picture: Image.Image) -> Image.Image | Raster:
    picture.load()  # Pillow turns a TIFF upright here, and then drops its orientation tag.
    if picture.mode[0] not in "IF":
        return picture if _orientation(picture) == 1 else ImageOps.exif_transpose(picture)
    values = np.asarray(picture)
    if (clear := picture.info.get("transparency")) is not None:
        values = np.dstack([values, (values != clear) * np.uint16(65535)]).astype(np.uint16)
    is_16_bit = picture.mode.startswith("I;16") or (picture.format, picture.mode) == ("PPM", "I")
    is_bare = (picture.format, picture.mode) == (None, "I")  # Made from an array of integers.
    return replace(_raster(values, picture), bits=16 if is_16_bit else None, is_bare=is_bare)


def _raster(values: np.ndarray, picture: Image.Image) -> Raster:
    values = np.atleast_3d(values)
    return Raster(
        values,
        has_alpha=values.shape[2] in (2, 4),
        bits=16,
        orientation=_orientation(picture),
        profile=picture.info.get("icc_profile"),
    )


def _bits(picture: ImageFile.ImageFile, stream: BinaryIO) -> int:
    """The depth of a colour file, which Pillow's mode does not tell."""
    if picture.format == "PNG":
        return 16 if ";16" in str(picture.tile) else 8
    if picture.format == "JPEG2000":
        stream.seek(0)
        content = stream.read()
        depth_byte = content[content.index(_JPEG2000_CODESTREAM) + 42]  # Ssiz, in the SIZ segment.
        return (depth_byte & 0x7F) + 1
    return 8


def _read_deep_colour(picture: Image.Image, stream: BinaryIO, bits: int) -> Raster:
    """Pillow would keep only the top eight bits."""
    import imagecodecs

    logging.getLogger("imagecodecs").setLevel(logging.ERROR)  # It remarks on interlaced files.
    stream.seek(0)
    if picture.format == "PNG":
        return _raster(imagecodecs.png_decode(stream.read()), picture)
    values = imagecodecs.jpeg2k_decode(stream.read())
    if values.dtype != np.uint16:
        return replace(_raster(values, picture), bits=None)
    return _raster(values << (16 - bits), picture)  # As Pillow widens a grey one.
