"""From whatever a user passes as images to chunks of pixels."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from neonate.data import sources
from neonate.data.decoding import UnreadableError, decode, images_in
from neonate.data.parallel import in_parallel
from neonate.errors import InputError
from neonate.spec import ImageSpec

_MOST_UNDECODED = 256  # Each may be an open file or a whole video frame.


class Chunk(NamedTuple):
    names: list[str]
    errors: list[str | None]
    pixels: np.ndarray  # Of the images without an error.

    def whole(self) -> np.ndarray:
        """The pixels, for a caller that has no place for an error."""
        for name, error in zip(self.names, self.errors, strict=True):
            if error:
                raise InputError(f"Cannot read '{name}': {error}.")
        return self.pixels


def chunks_of(images: Any, spec: ImageSpec, size: int) -> Iterator[Chunk]:
    def read(named: tuple[str, Any]) -> tuple[str, np.ndarray | str]:
        try:
            return named[0], decode(named[1], spec).pixels
        except UnreadableError as error:
            return named[0], str(error)

    def decoded() -> Iterator[tuple[str, np.ndarray | str]]:
        named = named_images(images, spec)
        while some := list(islice(named, min(_MOST_UNDECODED, size))):
            # Decoding and the network take turns, each on all the cores.
            yield from list(in_parallel(read, some))

    pending = decoded()
    while chunk := list(islice(pending, size)):
        errors = [each if isinstance(each, str) else None for _, each in chunk]
        good = [each for _, each in chunk if not isinstance(each, str)]
        yield Chunk([name for name, _ in chunk], errors, np.array(good))


def named_images(images: Any, spec: ImageSpec) -> Iterator[tuple[str, Any]]:
    """Each image, with its path or else its number."""
    for number, (name, source) in enumerate(_each_image(images, spec)):
        yield name or f"[{number}]", source


def _each_image(images: Any, spec: ImageSpec) -> Iterator[tuple[str, Any]]:
    """Each image, with its path if it has one."""
    if isinstance(images, str | PathLike):
        path = Path(images)
        found = sources.images_in(path) if sources.is_collection(path) else []
        yield from found or [(str(images), path)]  # An empty folder is reported.
    elif isinstance(images, np.ndarray | Tensor):
        yield from (("", each) for each in images_in(images, spec))
    elif hasattr(images, "columns") or hasattr(images, "column_names"):
        raise InputError("Give the table's column of images or paths, not the whole table.")
    elif isinstance(images, Iterable) and not isinstance(images, bytes):
        for each in images:
            yield from _each_image(each, spec)
    else:
        yield "", images
