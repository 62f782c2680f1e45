"""Handing a source to the reader of its format."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from PIL import Image, UnidentifiedImageError

from neonate.data.decoding.arrays import open_array, open_npy
from neonate.data.decoding.common import open_common, open_picture
from neonate.data.decoding.dicom import open_dicom
from neonate.data.decoding.limits import TOO_LARGE, UnreadableError, check_size
from neonate.data.decoding.raster import Opened
from neonate.data.decoding.tiff import open_tiff

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def opened(source: Any, channels: int | None = None) -> Iterator[Opened]:
    """The image, with its size checked. Any failure in the block becomes an `UnreadableError`.

    `channels` is the number expected, which tells the axes of an unlabelled array apart.
    """
    try:
        if callable(source):
            source = source()
        if isinstance(source, str | os.PathLike):
            with _regular_file(source) as stream:
                yield _checked(_open_file(stream, os.fsdecode(source), channels))
        elif hasattr(source, "read_bytes"):
            yield _checked(_open_file(io.BytesIO(source.read_bytes()), source.name, channels))
        elif isinstance(source, Image.Image):
            yield _checked(open_picture(source))
        else:
            yield _checked(open_array(source, channels))
    except UnreadableError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableError("not an image in a known format") from None
    except Exception as error:  # A damaged file can make a codec raise anything.
        reason = getattr(error, "strerror", None) or str(error) or "it is damaged"
        raise UnreadableError(reason) from error


def _regular_file(path: str | os.PathLike[str]) -> BinaryIO:
    if not os.path.isfile(path):  # Opening a named pipe would wait for ever.
        raise UnreadableError("no image is there" if os.path.exists(path) else "no such file")
    return open(path, "rb")


def _open_file(stream: BinaryIO, name: str, channels: int | None) -> Opened:
    start, name = stream.read(132), name.lower()
    stream.seek(0)
    if start[128:] == b"DICM" or name.endswith((".dcm", ".dicom")):
        return open_dicom(stream)
    if start.startswith(_TIFF_SIGNATURES):
        return open_tiff(stream, channels)
    if start.startswith(b"\x93NUMPY"):
        return open_npy(stream, channels)
    return open_common(stream, may_be_heif=name.endswith((".heic", ".heif")))


def _checked(image: Opened) -> Opened:
    check_size(image.shape)
    return image
