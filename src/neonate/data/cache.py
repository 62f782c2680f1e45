"""Decoding a data set once, into a memory-mapped file of uint8 pixels."""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import PIL
from filelock import FileLock
from platformdirs import user_cache_path

from neonate.console import progress
from neonate.data.decode import Decoded, UnreadableError, decode, digest
from neonate.data.images import Images
from neonate.data.items import Item, Skipped
from neonate.data.levels import Levels, fit_levels
from neonate.data.parallel import in_parallel
from neonate.files import replacing, write_json
from neonate.spec import ImageSpec

_DECODER_VERSION = 1  # Raise it whenever `decode` gives other pixels.
_KEEP_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class DecodedSet:
    images: Images
    unreadable: list[Skipped]
    levels: Levels


def cache_folder() -> Path:
    return Path(os.environ.get("NEONATE_CACHE") or user_cache_path("neonate"))


def decode_all(items: Sequence[Item], spec: ImageSpec, fit: bool = True) -> DecodedSet:
    """Decode every item. With `fit`, deep images' scale is fitted to the training split."""
    side, levels = spec.width, None if fit else spec.levels
    folder = cache_folder() / "decoded"
    folder.mkdir(parents=True, exist_ok=True)
    if not all(isinstance(item.source, Path) for item in items):
        with tempfile.TemporaryFile(dir=folder) as file:
            found = _fill(file, items, side, levels)
            return _assemble(file, found, items, found["pixel_hashes"], side)

    # An entry is found by the files' content, never their dates, so it cannot be stale.
    hashes = list(in_parallel(_hash_file, items))
    ends = [os.path.abspath(item.path) for item in (items[0], items[-1])]
    slot = digest(ascii((ends, side, levels)).encode())[:16]
    content = (_DECODER_VERSION, PIL.__version__, hashes, [item.split for item in items])
    pixels = folder / f"{slot}-{digest(ascii(content).encode())[:32]}.pixels"
    notes = pixels.with_suffix(".json")
    with FileLock(folder / f"{slot}.lock"):
        index = _read_index(notes, pixels, len(items) * side * side * 3)
        if index is None or _now_readable(index, items, side):
            _evict(folder, slot)
            with replacing(pixels) as file:
                index = _fill(file, items, side, levels)
            write_json(notes, index)
        for used in (pixels, notes):
            used.touch()
        with pixels.open("rb") as file:
            return _assemble(file, index, items, hashes, side)


def _hash_file(item: Item) -> str:
    try:
        if not os.path.isfile(item.path):  # Opening a named pipe would wait for ever.
            return ""
        with open(item.path, "rb", buffering=0) as file:
            content = hashlib.sha256()
            while block := file.read(1 << 16):
                content.update(block)
            return content.hexdigest()
    except OSError:
        return ""


def _read_index(notes: Path, pixels: Path, size: int) -> dict[str, Any] | None:
    try:
        return json.loads(notes.read_bytes()) if pixels.stat().st_size == size else None
    except (OSError, ValueError):
        return None


def _now_readable(index: dict[str, Any], items: Sequence[Item], side: int) -> bool:
    """Whether a file that failed last time decodes now, as after installing the HEIC extra."""
    return any(
        isinstance(_try_decode(items[int(row)], side, {}), Decoded) for row in index["reasons"]
    )


def _evict(folder: Path, slot: str) -> None:
    """Drop this data set's outdated entry, and any other that has long gone unused."""
    for path in folder.glob("*-*"):
        try:
            if slot in path.name or time.time() - path.stat().st_mtime > _KEEP_SECONDS:
                path.unlink()
        except OSError:  # Another run has it open, or has removed it.
            continue


def _try_decode(item: Item, side: int, levels: Levels) -> Decoded | str:
    try:
        return decode(item.source, side, levels)
    except UnreadableError as error:
        return str(error)


def _fill(
    file: BinaryIO, items: Sequence[Item], side: int, levels: Levels | None
) -> dict[str, Any]:
    """Write a row of pixels for each item, and return what else was learned."""
    row_bytes = side * side * 3
    hashes, reasons, extents = [""] * len(items), {}, {}

    def write(rows: Sequence[int], scale: Levels) -> None:
        results = in_parallel(lambda row: _try_decode(items[row], side, scale), rows)
        with progress("Decoding", len(rows)) as advance:
            for row, result in zip(rows, results, strict=True):
                if file.tell() != row * row_bytes:
                    file.seek(row * row_bytes)
                if isinstance(result, str):
                    reasons[str(row)] = result
                    file.write(bytes(row_bytes))
                else:
                    file.write(result.pixels.tobytes())
                    hashes[row] = result.pixel_hash
                    if result.extent:
                        extents[row] = result.extent
                advance(1)

    write(range(len(items)), levels or {})
    if levels is None:
        training = [row for row, item in enumerate(items) if item.split == "train" and hashes[row]]
        # Among 8-bit pictures, and as arrays, deep values keep the meaning of their bit depth.
        deep_files = sum(row in extents and isinstance(items[row].source, Path) for row in training)
        stretch = deep_files > len(training) / 2
        levels = fit_levels([extents[row] for row in training if row in extents], stretch)
        write(list(extents), levels)
    file.flush()
    return {"pixel_hashes": hashes, "reasons": reasons, "levels": levels}


def _assemble(
    file: BinaryIO, index: dict[str, Any], items: Sequence[Item], hashes: Sequence[str], side: int
) -> DecodedSet:
    pixels = np.memmap(file, np.uint8, "r", shape=(len(items), side, side, 3))
    pixel_hashes = index["pixel_hashes"]
    rows = [row for row, found in enumerate(pixel_hashes) if found]
    readable = [replace(items[row], hash=hashes[row], pixel_hash=pixel_hashes[row]) for row in rows]
    return DecodedSet(
        Images(readable, pixels, np.array(rows, dtype=np.int64)),
        [Skipped(items[int(row)].path, reason) for row, reason in index["reasons"].items()],
        {kind: (black, white) for kind, (black, white) in index["levels"].items()},
    )
