"""Filters as small matrices: `rows @ pictures @ columns.T` filters a whole batch at once."""

from collections.abc import Iterator

import numpy as np

FLIPS = 8  # Four quarter turns, each also mirrored. Flip 0 changes nothing.


def batches(count: int, size: int = 64) -> Iterator[slice]:
    """Small by default, so that a batch of thumbnails stays in the processor's cache."""
    return (slice(start, start + size) for start in range(0, count, size))


def flipped(pictures: np.ndarray, flip: int) -> np.ndarray:
    pictures = pictures.swapaxes(-1, -2) if flip & 4 else pictures
    return pictures[..., :: -1 if flip & 2 else 1, :: -1 if flip & 1 else 1]


def cosines(length: int, count: int) -> np.ndarray:
    """The first rows of the orthonormal discrete cosine transform."""
    waves = np.cos(np.pi * np.outer(np.arange(count), np.arange(length) + 0.5) / length)
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)


def gaussian(places: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """Weights that read a blurred line of `length` pixels at `places`, whole or not."""
    weights = np.exp(-0.5 * ((places[..., None] - np.arange(length)) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # Denormal floats would slow every product.
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)


def filtered(pictures: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ pictures @ np.ascontiguousarray(weights.T)


def blurred(pictures: np.ndarray, sigma: float) -> np.ndarray:
    side = pictures.shape[-1]
    return filtered(pictures, gaussian(np.arange(side), side, sigma))


def unit(pictures: np.ndarray) -> np.ndarray:
    """Each picture as a vector of length 1, or of 0 if it is blank."""
    vectors = pictures.reshape(len(pictures), -1)
    return vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-6)
