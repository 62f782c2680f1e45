"""Decoding a data set once, into a memory-mapped file of uint8 pixels."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import PIL
from filelock import FileLock

from neonate.console import progress
from neonate.data import cache
from neonate.data.copies import SIGNATURE_BYTES, signature
from neonate.data.decoding import Extent, UnreadableError, decode, digest
from neonate.data.images import Images
from neonate.data.items import Item, Skipped
from neonate.data.parallel import in_parallel
from neonate.errors import InputError
from neonate.files import read_sealed, replacing, write_sealed
from neonate.spec import ImageSpec
from neonate.version import code_hash

Notes = dict[str, Any]  # What decoding found out, as JSON. Dicts are by row number.


@dataclass(frozen=True)
class DecodedSet:
    images: Images  # Those that could be read.
    unreadable: list[Skipped]
    # These are by row of `images.pixels`, and are known only after a survey.
    signatures: np.ndarray
    extents: dict[int, Extent]
    patients: dict[int, str]


@dataclass(frozen=True)
class _Snapshot:
    """A file as it was read once, so that what is hashed is what is decoded."""

    name: str
    content: bytes

    def read_bytes(self) -> bytes:
        return self.content


def decode_all(items: Sequence[Item], spec: ImageSpec, survey: bool = True) -> DecodedSet:
    """A `survey` also finds what identifies each image, and guesses a scale that is in doubt."""
    folder, layout = cache.entries_folder(), _layout(spec, survey)
    size = len(items) * layout.itemsize
    try:
        if size > cache.size_limit() or any(callable(item.source) for item in items):
            cache.make_room(folder, size)
            with tempfile.TemporaryFile(dir=folder) as file:
                return _assemble(file, _fill(file, items, spec, survey), items, layout)
        ends = [os.path.abspath(item.path) for item in (items[0], items[-1])]
        slot = folder / digest(ascii((ends, spec, survey)).encode())[:24]
        with FileLock(slot.with_suffix(".lock")):
            notes = _sound_notes(slot, items, spec, survey)
            if notes is None:
                notes = _rebuild(slot, items, spec, survey, size)
            with (folder / notes["file"]).open("rb") as file:
                return _assemble(file, notes, items, layout)
    except OSError as error:
        raise InputError(
            f"Cannot write decoded images to '{folder}': {error.strerror}. {cache.FIX}."
        ) from error


def _layout(spec: ImageSpec, survey: bool) -> np.dtype:
    shapes = {"pixels": (*spec.size, spec.channels), "signature": (SIGNATURE_BYTES * survey,)}
    return np.dtype([(name, np.uint8, shape) for name, shape in shapes.items()])


def _decoder_version() -> list[str]:
    return [code_hash("data/decoding"), code_hash("data/copies"), PIL.__version__]


def _sound_notes(slot: Path, items: Sequence[Item], spec: ImageSpec, survey: bool) -> Notes | None:
    """An entry is judged by the files' content, never their dates, so it cannot be stale."""
    with suppress(InputError, OSError):
        notes = read_sealed(slot.with_suffix(".json"))
        pixels = slot.with_name(notes["file"])
        failed = (items[int(row)] for row in notes["reasons"])  # An extra may be installed now.
        if (
            notes["version"] == _decoder_version()
            and notes["hashes"] == list(in_parallel(_file_hash, items))
            and notes["pixels_checksum"] == cache.checksum_of(pixels)
            and all("reasons" in _decode_one(item, spec, survey)[1] for item in failed)
        ):
            for used in (pixels, slot.with_suffix(".json")):
                used.touch()
            return notes
    return None


def _rebuild(slot: Path, items: Sequence[Item], spec: ImageSpec, survey: bool, size: int) -> Notes:
    for outdated in slot.parent.glob(f"{slot.name}-*.pixels"):
        with suppress(OSError):  # Windows keeps a file that another run has mapped.
            outdated.unlink()
    cache.make_room(slot.parent, size)
    pixels = slot.with_name(f"{slot.name}-{os.urandom(4).hex()}.pixels")
    with replacing(pixels) as file:
        notes = _fill(file, items, spec, survey)
    notes |= {"file": pixels.name, "version": _decoder_version()}
    write_sealed(slot.with_suffix(".json"), notes | {"pixels_checksum": cache.checksum_of(pixels)})
    return notes


def _snapshot(item: Item) -> _Snapshot:
    assert not callable(item.source)
    if isinstance(item.source, Path) and not item.source.is_file():  # A pipe would wait for ever.
        raise UnreadableError("no image is there" if item.source.exists() else "no such file")
    try:
        return _Snapshot(item.source.name, item.source.read_bytes())
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error


def _file_hash(item: Item) -> str:
    with suppress(UnreadableError):
        return digest(_snapshot(item).content)
    return ""


def _decode_one(item: Item, spec: ImageSpec, survey: bool) -> tuple[bytes, Notes]:
    """Its row of the file, and its entries in the notes."""
    found: Notes = {"hashes": "", "pixel_hashes": ""}
    try:
        source = item.source if callable(item.source) else _snapshot(item)
        if isinstance(source, _Snapshot):
            found["hashes"] = digest(source.content)
        decoded = decode(source, spec, identify=survey)
    except UnreadableError as error:
        return b"", found | {"reasons": str(error)}
    row = decoded.pixels.tobytes()
    if decoded.likeness is not None:
        row += signature(decoded.likeness).tobytes()
    found |= {"pixel_hashes": decoded.pixel_hash}
    rare = {"extents": decoded.extent, "patients": decoded.patient}
    return row, found | {name: value for name, value in rare.items() if value}


def _fill(file: BinaryIO, items: Sequence[Item], spec: ImageSpec, survey: bool) -> Notes:
    notes: Notes = {"hashes": [], "pixel_hashes": [], "reasons": {}, "extents": {}, "patients": {}}
    blank = bytes(_layout(spec, survey).itemsize)
    results = in_parallel(lambda item: _decode_one(item, spec, survey), items)
    with progress("Decoding", len(items)) as advance:
        for number, (row, found) in enumerate(results):
            file.write(row or blank)
            for name, value in found.items():
                if isinstance(notes[name], list):
                    notes[name].append(value)
                else:
                    notes[name][str(number)] = value
            advance(1)
    file.flush()
    return notes


def _assemble(file: BinaryIO, notes: Notes, items: Sequence[Item], layout: np.dtype) -> DecodedSet:
    records = np.memmap(file, layout, "r", shape=len(items))
    rows = [row for row in range(len(items)) if str(row) not in notes["reasons"]]
    readable = []
    for row in rows:
        pixel_hash = notes["pixel_hashes"][row] or items[row].pixel_hash
        file_hash = notes["hashes"][row] or pixel_hash
        if items[row].hash not in ("", file_hash):
            raise InputError(f"'{items[row].path}' changed while it was being read. Start again.")
        readable.append(replace(items[row], hash=file_hash, pixel_hash=pixel_hash))
    return DecodedSet(
        Images(readable, records["pixels"], np.array(rows, dtype=np.int64)),
        [Skipped(items[int(row)].path, reason) for row, reason in notes["reasons"].items()],
        records["signature"],
        {int(row): Extent(*fields) for row, fields in notes["extents"].items()},
        {int(row): patient for row, patient in notes["patients"].items()},
    )


def joined(*parts: Images) -> Images:
    """One set with the images of all, in a temporary file."""
    items = [item for part in parts for item in part.items]
    folder, shape = cache.entries_folder(), (len(items), *parts[0].pixels.shape[1:])
    cache.make_room(folder, int(np.prod(shape)))
    with tempfile.TemporaryFile(dir=folder) as file:
        for part in parts:
            file.writelines(part.pixels[row].tobytes() for row in part.rows)
        file.flush()
        return Images(items, np.memmap(file, np.uint8, "r", shape=shape), np.arange(len(items)))
