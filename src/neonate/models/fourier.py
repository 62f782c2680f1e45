"""3x3 convolutions of small maps as products of spectra, in about a fifth of the multiplications.

A map with a row and a column of zeros added can be convolved cyclically, which takes one product
of channel matrices for each wave. The transforms are matrix products too: unlike `torch.fft` they
run in bf16, and on maps this small they are faster.
"""

from functools import cache
from itertools import product
from math import pi

import torch
from torch import Tensor


def is_faster(x: Tensor, outputs: int) -> bool:
    """Whether `convolve` beats oneDNN on this batch, by `benchmarks/convolution.py`."""
    # In fp32 `winograd.py` does better. An exported or compiled graph must serve any batch.
    if not x.is_cpu or x.dtype != torch.bfloat16 or torch.compiler.is_compiling():
        return False
    count, inputs, height, width = x.shape
    if height * width * inputs * outputs > 2**23:  # The kernels' spectra would outgrow the cache.
        return False
    # The maps' transforms grow with the area; the kernels' must be repaid by the batch.
    return height * width * (1 / inputs + 1 / outputs) + 56 / count < 3.1


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """`conv2d(x, weight, padding=1)`, in the type of `x` and channels-last."""
    return filtered(x, gains_of(weight.to(x.dtype), *x.shape[-2:]))


def gains_of(weight: Tensor, height: int, width: int) -> Tensor:
    """The kernels' spectra for maps of this size: (waves, inputs, outputs)."""
    of_kernels = _transforms(height, width, weight.dtype)[1]
    gains = of_kernels @ weight.permute(2, 3, 1, 0).reshape(9, -1)
    return gains.unflatten(1, (weight.shape[1], -1))


def filtered(x: Tensor, gains: Tensor) -> Tensor:
    count, inputs, height, width = x.shape
    of_maps, _, inverse = _transforms(height, width, x.dtype)
    by_pixel = _SwapAxes.apply(x.permute(0, 2, 3, 1).flatten(1, 2))
    spectra = (of_maps @ by_pixel.flatten(1)).unflatten(1, (count, inputs))
    products = spectra @ gains
    by_image = _SwapAxes.apply((inverse @ products.flatten(1)).unflatten(1, (count, -1)))
    return by_image.unflatten(1, (height, width)).permute(0, 3, 1, 2)


class _SwapAxes(torch.autograd.Function):
    """Swaps the first two axes in memory, in the gradient too: BatchNorm is slow on a mere view."""

    @staticmethod
    def forward(context: object, values: Tensor) -> Tensor:
        return values.transpose(0, 1).contiguous()

    backward = forward  # type: ignore[assignment]


@cache
@torch.inference_mode(False)  # Training may be the next to use them.
def _transforms(height: int, width: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Pixels to waves, taps to waves, and waves back to pixels."""
    rates, phases, shares = _waves(height + 1, width + 1).split([2, 1, 1], 1)

    def sampled(rows: Tensor, columns: Tensor) -> Tensor:
        points = torch.cartesian_prod(rows, columns).double()
        return torch.cos(2 * pi * (rates @ points.T + phases))

    rows, columns, taps = torch.arange(height), torch.arange(width), torch.arange(-1, 2)
    inverse = (sampled(rows, columns) * shares).T.contiguous()
    return sampled(-rows, -columns).to(dtype), sampled(taps, taps).to(dtype), inverse.to(dtype)


def _waves(height: int, width: int) -> Tensor:
    """A row for each real wave of this period: its rates, its phase, and its share of the output.

    A frequency and its negative take three real products, not four. For complex a, b and c,
    Re(abc) is 4/3 of the sum of Re(az) Re(bz) Re(cz) over the three cube roots z of 1.
    """
    waves, share = [], 1 / (height * width)
    for down, across in product(range(height), range(width)):
        rates, negative = (down / height, across / width), (-down % height, -across % width)
        if (down, across) == negative:
            waves.append((*rates, 0.0, share))
        elif (down, across) < negative:
            waves += [(*rates, third / 3, 2 * share * 4 / 3) for third in range(3)]
    return torch.tensor(waves, dtype=torch.float64)
