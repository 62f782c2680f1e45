"""3x3 convolutions in fp32, tile by tile, in about a quarter of the multiplications.

A tile's convolution is a product of polynomials, so it takes one product of channel matrices for
each point at which they are evaluated (Lavin and Gray 2016). In bf16 that would lose too many
digits, so `fourier.py` serves there.
"""

from functools import cache, lru_cache
from math import ceil
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

_POINTS = 0, 1, -1, 0.5, -0.5, 2, -2  # And infinity. Each further one costs digits.
_SIDES = range(1, 6)  # Of a tile.
_MOST_TILES = 2**13  # They take twice the memory of the maps.
_IS_MEASURED = torch.backends.cpu.get_cpu_capability() == "AVX2"  # Wider units leave less to save.


def is_faster(x: Tensor, outputs: int) -> bool:
    """Whether `convolve` beats oneDNN on this batch, by `benchmarks/convolution.py`."""
    if not (_IS_MEASURED and x.is_cpu) or x.dtype != torch.float32:
        return False
    if torch.compiler.is_compiling() or torch.jit.is_tracing():  # A graph must serve any batch.
        return False
    count, inputs, height, width = x.shape
    tiles = count * ceil(height / _tile_side(height)) * ceil(width / _tile_side(width))
    # The maps' transforms must be repaid by the channels, and the kernels' by the tiles.
    return count >= 8 and min(inputs, outputs) >= 48 and 20 <= tiles <= _MOST_TILES


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """`conv2d(x, weight, padding=1)`, in channels-last."""
    return filtered(x, gains_of(weight, *x.shape[-2:]))


def gains_of(weight: Tensor, height: int, width: int) -> Tensor:
    """The kernels' values for maps of this size: (points, inputs, outputs)."""
    of_kernels = _transforms(_tile_side(height), _tile_side(width))[1]
    taps = weight.movedim(0, -1).flatten(1, 2).contiguous()
    return _times_each(of_kernels, taps).transpose(0, 1)


def filtered(x: Tensor, gains: Tensor) -> Tensor:
    count, inputs, height, width = x.shape
    of_tiles, _, inverse = _transforms(_tile_side(height), _tile_side(width))
    to_tiles, to_pixels = _moves(count, height, width)
    tiles = _Moved.apply(x.permute(0, 2, 3, 1).flatten(0, 2), to_tiles)
    values = _times_each(of_tiles, tiles.view(-1, len(of_tiles), inputs))
    products = torch.bmm(values.transpose(0, 1), gains).transpose(0, 1)
    pixels = _Moved.apply(_times_each(inverse, products).flatten(0, 1), to_pixels)
    return pixels.unflatten(0, (count, height, width)).permute(0, 3, 1, 2)


def _times_each(matrix: Tensor, others: Tensor) -> Tensor:
    """Many small products stay in the cache, so they take half the time of one wide one."""
    return torch.bmm(matrix.expand(len(others), -1, -1), others)


class _Bags(NamedTuple):
    """For each new row, the old rows that it is the sum of. With none it is zeros."""

    rows: Tensor
    starts: Tensor

    @classmethod
    def of(cls, old: Tensor, new: Tensor, count: int) -> _Bags:
        new, order = new.sort(stable=True)
        return cls(old[order], torch.searchsorted(new, torch.arange(count)))

    def __call__(self, values: Tensor) -> Tensor:
        return F.embedding_bag(self.rows, values.detach().contiguous(), self.starts, mode="sum")


class _Moved(torch.autograd.Function):
    """Pads, cuts and reorders in one pass. `unfold` takes three, and its gradient is slow."""

    @staticmethod
    def forward(context: Any, values: Tensor, bags: tuple[_Bags, _Bags]) -> Tensor:
        context.bags = bags
        return bags[0](values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return _Moved.apply(gradient, context.bags[::-1]), None


@lru_cache(32)
@torch.inference_mode(False)  # Training may be the next to use them.
def _moves(count: int, height: int, width: int) -> tuple[tuple[_Bags, _Bags], ...]:
    """From pixels to overlapping tiles, and from the tiles' insides to pixels; each both ways."""
    down, across, total = _tile_side(height), _tile_side(width), count * height * width
    pixels = torch.arange(total).view(count, height, width)

    def cut(rim: int) -> tuple[_Bags, _Bags]:
        padded = F.pad(pixels, (rim, rim + -width % across, rim, rim + -height % down), value=-1)
        tiles = padded.unfold(1, down + 2 * rim, down).unfold(2, across + 2 * rim, across)
        sources = tiles.flatten()
        places = (sources >= 0).nonzero()[:, 0]
        there = _Bags.of(sources[places], places, len(sources))
        return there, _Bags.of(places, sources[places], total)

    return cut(1), cut(0)[::-1]


@cache
def _tile_side(side: int) -> int:
    return min(_SIDES, key=lambda tile: ceil(side / tile) * (tile + 2))


@cache
@torch.inference_mode(False)
def _transforms(height: int, width: int) -> tuple[Tensor, ...]:
    """For a tile of this size: pixels to points, taps to points, and points back to pixels."""

    def along(side: int) -> tuple[Tensor, Tensor, Tensor]:
        points = torch.tensor(_POINTS[: side + 1], dtype=torch.float64)

        def powers(count: int) -> Tensor:
            at_infinity = torch.eye(count, dtype=torch.float64)[-1:]
            return torch.cat([torch.vander(points, count, increasing=True), at_infinity])

        return powers(side + 2).inverse().T, powers(3), powers(side).T

    pairs = zip(along(height), along(width), strict=True)
    return tuple(
        torch.kron(down.contiguous(), across.contiguous()).float() for down, across in pairs
    )
