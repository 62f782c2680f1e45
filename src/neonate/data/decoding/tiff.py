"""TIFF: pictures, and bands that are interleaved, planar or on pages (ImageJ, OME, GeoTIFF)."""

import logging
import math
from dataclasses import replace
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from neonate.data.decoding.arrays import channels_come_first
from neonate.data.decoding.common import open_common
from neonate.data.decoding.limits import UnreadableError, stack_error
from neonate.data.decoding.raster import Opened, Raster, upright_shape, upright_values
from neonate.spec import PICTURE_CHANNELS, ImageSpec, Shape

# Values of the tags PhotometricInterpretation and ExtraSamples.
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREMULTIPLIED_ALPHA, _ALPHA = 1, 2
_USUAL_COMPRESSIONS = (1, 5, 8, 32773)  # None, LZW, Deflate and PackBits.
# Axes, as tifffile names them. Q is one that the file leaves unnamed, and I counts plain pages.
_BAND_AXES = "CSE"
_STACK_PARTS = {"Z": "slices", "T": "time points", "I": "pages"}


def open_tiff(stream: BinaryIO, channels: int | None) -> Opened:
    if _is_ordinary(stream):
        return open_common(stream)
    # An OME file may name other files. They would escape the cache's hash.
    tiff = _tifffile().TiffFile(stream, _multifile=False)
    if not tiff.pages:
        raise UnreadableError("it is damaged: it has no first page")
    image, axes = _main_image(tiff, channels)
    page = image.keyframe
    sizes = dict(zip(axes, image.shape, strict=True))
    for axis, size in zip(axes, image.shape, strict=True):
        if size > 1 and axis not in "YX" + _BAND_AXES:
            raise stack_error(size, _STACK_PARTS.get(axis, "images"))

    count = math.prod(image.shape) // max(1, sizes["Y"] * sizes["X"]) - len(_alphas(page))
    is_plain = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)
    are_bands = is_plain and count > (3 if page.photometric == _RGB else 1)
    are_bands |= math.prod(image.shape) > page.size  # Channels on pages, in any colour space.
    is_for_pillow = not are_bands and page.offset == tiff.pages.first.offset
    orientation = page.tags.valueof("Orientation", 1)

    def read(spec: ImageSpec) -> Image.Image | Raster:
        if is_for_pillow and (not is_plain or (page.bitspersample <= 8 and page.dtype.kind != "i")):
            try:
                return open_common(stream).read(spec)
            except OSError, ValueError:  # Pillow lacks some layouts and codecs.
                if not is_plain:
                    raise
        values = np.moveaxis(image.asarray().reshape(image.shape), _sides(axes), (0, 1))
        raster = _raster(values.reshape(sizes["Y"], sizes["X"], -1), page, orientation)
        if are_bands:
            taken = _picture_bands(page, count) if page.imagewidth == sizes["X"] else 0
            return replace(raster, are_bands=True, picture_bands=taken)
        is_grey = raster.values.shape[2] == 1
        return _as_pillow_holds_grey(raster, tiff.byteorder) if is_grey else raster

    shape = Shape(sizes["Y"], sizes["X"], count if are_bands else PICTURE_CHANNELS)
    return Opened(upright_shape(shape, orientation), read)


def _is_ordinary(stream: BinaryIO) -> bool:
    """Whether it is one 8-bit grey or RGB page. Asking tifffile would take a quarter longer."""
    header = stream.read(8)
    stream.seek(0)
    if len(header) < 8 or b"+" in header[:4]:  # BigTIFF has a longer header.
        return False
    tags = TiffImagePlugin.ImageFileDirectory_v2(header)
    stream.seek(tags.next)
    tags.load(stream)
    stream.seek(0)
    form = tags.get(Tag.PhotometricInterpretation), tags.get(Tag.BitsPerSample, ())
    return (
        form in ((_BLACK_IS_ZERO, (8,)), (_RGB, (8, 8, 8)))
        and tags.get(Tag.SamplesPerPixel, 1) == len(form[1])
        and tags.get(Tag.SampleFormat, (1,))[0] == 1
        and tags.get(Tag.Compression, 1) in _USUAL_COMPRESSIONS
        and not tags.next
        and not _may_list_more(str(tags.get(Tag.ImageDescription)))
    )


def _may_list_more(description: str) -> bool:
    """ImageJ, OME and tifffile can describe planes that have no page of their own."""
    return description.startswith(("ImageJ", "<?xml", "<OME")) or '"truncated"' in description


@cache
def _tifffile() -> Any:
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It remarks on every odd tag.
    return tifffile


def _main_image(tiff: Any, channels: int | None) -> tuple[Any, str]:
    """A series or a page, and its axes. Thumbnails, overviews and masks are passed over."""
    first = tiff.pages.first
    if not tiff.pages.is_multipage and not _may_list_more(first.description):
        return first, first.axes
    full = [each for each in tiff.series if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
    series = (full or tiff.series)[0]
    page, axes = series.keyframe, series.axes
    if series.kind in ("generic", "uniform"):
        if first.is_imagej and tiff.imagej_metadata.get("images", 1) > 1:
            raise UnreadableError("it is truncated: some of its pages are missing")
        if _is_document(page):
            return page, page.axes
    twins = sum(each.shape == series.shape for each in full)
    if twins > 1 and not _is_document(page):
        raise stack_error(twins, "images")
    if series.kind == "ome" and any(each is None for each in series.pages):
        raise UnreadableError("some of its channels are missing, or are in other files")
    if axes == "QYX":  # An array that tifffile saved as it came.
        axes = "CYX" if channels_come_first(series.shape, channels, is_tensor=False) else "YXC"
    return series, axes


def _is_document(page: Any) -> bool:
    """Scanned pages are read from the first. Grey ones with no mark may be slices, or bands."""
    is_grey = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO) and page.bitspersample > 1
    is_marked = page.is_multipage or "PageNumber" in page.tags
    return page.bitspersample <= 8 and (is_marked or not is_grey)


def _sides(axes: str) -> tuple[int, int]:
    return axes.index("Y"), axes.index("X")


def _alphas(page: Any) -> list[int]:
    """The sample that the file calls alpha, if any."""
    extras = enumerate(page.extrasamples, page.samplesperpixel - len(page.extrasamples))
    return [index for index, use in extras if use in (_PREMULTIPLIED_ALPHA, _ALPHA)][:1]


def _raster(values: np.ndarray, page: Any, orientation: int) -> Raster:
    bits = page.bitspersample if values.dtype.kind in "bu" else None
    if bits and bits < 8:
        values, bits = (values * (255 / (2**bits - 1))).round().astype(np.uint8), 8
    if alphas := _alphas(page):
        values = np.dstack([np.delete(values, alphas, axis=2), values[..., alphas]])
    no_data = page.tags.valueof("GDAL_NODATA")
    raster = Raster(
        values,
        has_alpha=bool(alphas),
        premultiplied=_PREMULTIPLIED_ALPHA in page.extrasamples,
        bits=bits if bits and bits <= 16 else None,
        no_data=float(no_data.replace(",", ".")) if no_data else None,
        orientation=orientation,
        profile=page.tags.valueof("InterColorProfile"),
    )
    if bits and page.photometric == _WHITE_IS_ZERO and "PhotometricInterpretation" in page.tags:
        np.subtract(2**bits - 1, raster.colour, out=raster.colour)
        if raster.no_data is not None:
            return replace(raster, no_data=2**bits - 1 - raster.no_data)
    return raster


def _picture_bands(page: Any, count: int) -> int:
    """The bands that runs of format 1 were trained on, and so what a run of pictures takes."""
    if page.photometric == _RGB:
        if page.samplesperpixel == 4 and not page.extrasamples:
            return 4
        return 3 if count == 4 or page.bitspersample == 8 else 0
    if count > 4:
        return 0
    return 3 if page.axes.endswith("S") and page.samplesperpixel > 2 else 1  # Interleaved.


def _as_pillow_holds_grey(raster: Raster, byte_order: str) -> Raster:
    """The same image in the form that the pixel hashes in stored runs were made from."""
    values = upright_values(raster.values, raster.orientation)
    held_as = {"uint16": f"{byte_order}u2", "int16": "i4"}.get(values.dtype.name, values.dtype)
    return replace(raster, values=values.astype(held_as, copy=False), orientation=1)
