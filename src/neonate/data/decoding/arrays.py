"""Arrays, tensors and `.npy` files, none of which says what its axes are."""

from typing import Any, BinaryIO

import numpy as np

from neonate.data.decoding.limits import MAX_BANDS, UnreadableError, stack_error
from neonate.data.decoding.raster import Opened, Raster
from neonate.errors import InputError
from neonate.spec import PICTURE_CHANNELS, ImageSpec, Shape

_RGBA_CHANNELS = 4


def open_array(source: Any, channels: int | None) -> Opened:
    is_tensor = _is_tensor(source)
    if is_tensor:
        source = (source.float() if source.is_floating_point() else source).detach().cpu()
    array = np.asarray(source)
    shape, is_first = _layout(array.shape, array.dtype, channels, is_tensor)
    return Opened(shape, lambda spec: _raster(array, is_first, in_memory=True))


def open_npy(stream: BinaryIO, channels: int | None) -> Opened:
    npy = np.lib.format
    is_old = npy.read_magic(stream) == (1, 0)
    sizes, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(stream)
    shape, is_first = _layout(sizes, dtype, channels, is_tensor=False)

    def read(spec: ImageSpec) -> Raster:
        stream.seek(0)
        return _raster(npy.read_array(stream, allow_pickle=False), is_first, in_memory=False)

    return Opened(shape, read)


def images_in(array: Any, spec: ImageSpec) -> list[Any]:
    """The single images in an array or tensor that is one image or a batch."""
    if array.ndim not in (2, 3, 4):
        raise InputError(
            f"Shape {tuple(array.shape)} is neither an image nor a batch. "
            "Pass (H, W) or (H, W, C), or a list of those."
        )
    is_batch = array.ndim == 4 or (array.ndim == 3 and _is_grey_batch(array, spec))
    return list(array) if is_batch else [array]


def channels_come_first(sizes: tuple[int, ...], expected: int | None, is_tensor: bool) -> bool:
    """Whether three axes are (C, H, W) rather than (H, W, C)."""
    first, middle, last = sizes
    usual, unusual = (first, last) if is_tensor else (last, first)
    if usual == expected or first == last:
        return is_tensor
    if unusual == expected != middle:
        return not is_tensor
    if min(first, last) <= _RGBA_CHANNELS:
        return is_tensor if usual <= _RGBA_CHANNELS else not is_tensor
    if middle in (first, last):  # Two equal sides make a square picture.
        return middle == last
    return first < last


def _is_grey_batch(array: Any, spec: ImageSpec) -> bool:
    if spec.channels != PICTURE_CHANNELS:
        return False  # Grey images would not fit the run.
    sizes = first, middle, last = tuple(array.shape)
    if last <= _RGBA_CHANNELS or first == 1:
        return False
    if first <= _RGBA_CHANNELS:
        if _is_tensor(array) and first > 2:
            return False
        if not _is_tensor(array) and first == 2:  # No picture has two channels in front.
            return True
        other = f"one image of {first} channels. For one image, add an axis: images[None]"
    elif middle != last and (first == middle or last <= min(first, MAX_BANDS)):
        other = f"one image of {last} bands, which this run of {spec.channels} channels cannot read"
    else:
        return True
    raise InputError(
        f"Shape {sizes} could be {first} grey images or {other}. "
        "For grey images, pass a list: list(images)."
    )


def _is_tensor(source: Any) -> bool:
    return hasattr(source, "detach")


def _layout(
    sizes: tuple[int, ...], dtype: np.dtype, expected: int | None, is_tensor: bool
) -> tuple[Shape, bool]:
    """The image's shape, and whether its channels come first."""
    if dtype.kind not in "buif":
        raise UnreadableError(f"it holds values of type {dtype.name}, not an image's numbers")
    if len(sizes) == 2:
        return Shape(*sizes), False
    if len(sizes) == 4 and sizes[0] > 1:
        raise stack_error(sizes[0], "images")
    if len(sizes) != 3:
        raise UnreadableError(f"shape {sizes} is not (H, W), (H, W, C) or (C, H, W)")
    is_first = channels_come_first(sizes, expected, is_tensor)
    height, width, count = (*sizes[1:], sizes[0]) if is_first else sizes
    return Shape(height, width, PICTURE_CHANNELS if count == 1 else count), is_first


def _raster(array: np.ndarray, is_first: bool, in_memory: bool) -> Raster:
    values = array.transpose(1, 2, 0) if is_first else np.atleast_3d(array)
    if values.dtype == bool:
        values = values * np.uint8(255)
    count = values.shape[2]
    return Raster(
        values,
        are_bands=count not in (1, PICTURE_CHANNELS),
        # A PIL image with transparency becomes such an array. A file would have to say so.
        picture_bands=count if in_memory and count <= _RGBA_CHANNELS else 0,
        bits=16 if (values.dtype.kind, values.itemsize) == ("u", 2) else None,
        is_bare=True,
        in_memory=in_memory,
    )
