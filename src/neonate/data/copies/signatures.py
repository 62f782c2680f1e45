"""What is kept of each picture: a grey thumbnail, its colour, and a sample of its grain."""

from functools import lru_cache

import numpy as np
from PIL import Image

from neonate.data.copies.filters import cosines

SIDE = 30
_BLOCK = 8  # As in JPEG.
_BLOCKS_A_SIDE = 10
_GRAIN_WAVES = [(1, 1), (0, 2), (2, 0), (1, 2)]  # Coarse enough to survive a resave.
_LEAST_GRAIN = 1.5  # Well above what rounding to 8 bits adds.
_GRAIN_BYTES = _BLOCKS_A_SIDE**2 * len(_GRAIN_WAVES) // 8

FIELDS = np.dtype(
    [
        ("thumbnail", "u1", (SIDE, SIDE)),  # Stretched to run from 0 to 255.
        ("darkest", "u1"),  # The grey levels that 0 and 255 stand for.
        ("brightest", "u1"),
        ("colour", "u1", 3),  # The mean.
        ("size", "<u4", 2),
        ("grain", "u1", (2, _GRAIN_BYTES)),  # Bits: which waves are positive, and which negative.
    ]
)
SIGNATURE_BYTES = FIELDS.itemsize

_COSINES = cosines(_BLOCK, 3)
_WAVES = np.stack([np.outer(_COSINES[y], _COSINES[x]).ravel() for y, x in _GRAIN_WAVES], axis=1)


def signature(picture: Image.Image) -> np.ndarray:
    """uint8, (SIGNATURE_BYTES,), for an upright RGB or L picture of any size."""
    grey = picture.convert("L")
    thumbnail = _thumbnail(grey)
    darkest, brightest = max(int(thumbnail.min()), 0), min(int(thumbnail.max()) + 1, 255)
    stretched = (thumbnail - darkest) * (255 / max(brightest - darkest, 1))
    stretched = stretched.round().clip(0, 255)
    fields = (stretched, darkest, brightest, _colour(picture), picture.size, _grain(grey))
    return np.array([fields], FIELDS).view(np.uint8)


def grain_clash(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The share of waves with opposite signs, among those that two samples of grain both have.

    JPEG and changes of tone weaken a wave but seldom reverse it. Fresh sensor noise does.
    """
    one, other = np.unpackbits(first, axis=2), np.unpackbits(second, axis=2)
    agree, clash = (one & other).sum(axis=(1, 2)), (one & other[:, ::-1]).sum(axis=(1, 2))
    return clash / np.maximum(agree + clash, 1)


def _thumbnail(grey: Image.Image) -> np.ndarray:
    """In floats, as a plain tile's whole pattern can lie within a few grey levels."""
    width, height = (max(1, length // (4 * SIDE)) for length in grey.size)
    box = (0, 0, grey.width / width, grey.height / height)
    reduced = grey.reduce((width, height)).convert("F")
    return np.asarray(reduced.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box))


def _colour(picture: Image.Image) -> tuple[int, ...]:
    sample = picture.resize((SIDE, SIDE), Image.Resampling.NEAREST).convert("RGB")
    return tuple(sample.reduce(SIDE).tobytes())


def _grain(grey: Image.Image) -> np.ndarray:
    """The signs of a few cosine waves, in blocks spread over JPEG's grid."""
    rows, columns = _block_pixels(grey.height), _block_pixels(grey.width)
    blocks = np.asarray(grey)[rows[:, None, :, None], columns[None, :, None, :]]
    waves = np.zeros((_BLOCKS_A_SIDE**2, len(_GRAIN_WAVES)))
    waves[: len(rows) * len(columns)] = blocks.reshape(-1, _BLOCK**2) @ _WAVES
    return np.packbits([waves.ravel() > _LEAST_GRAIN, waves.ravel() < -_LEAST_GRAIN], axis=1)


@lru_cache(maxsize=1024)
def _block_pixels(length: int) -> np.ndarray:
    whole = length // _BLOCK
    count = min(whole, _BLOCKS_A_SIDE)
    blocks = (2 * np.arange(count) + 1) * whole // max(2 * count, 1)
    return _BLOCK * blocks[:, None] + np.arange(_BLOCK)
