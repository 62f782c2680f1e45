"""What the network sees. Each function takes a float batch (N, C, H, W) of values in [0, 1]."""

from math import ceil

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.development import ages
from neonate.development.schedule import State

# A newborn loses the Fourier terms weaker than this share of the image's strongest.
_NEWBORN_POWER_FLOOR = 1e-4


def retina(images: Tensor, state: State) -> Tensor:
    """Shrink, blur and fade a batch as `state` says."""
    height, width = images.shape[-2:]
    images = resize(images, state.pixels(height), state.pixels(width))
    if state.months is not None:
        images = see_at_age(images, state.months)
    return contrast(saturate(blur(images, state.blur), state.saturation), state.contrast)


def resize(images: Tensor, height: int, width: int) -> Tensor:
    if images.shape[-2:] == (height, width):
        return images
    return F.interpolate(images, (height, width), mode="bilinear", antialias=True)


def grey(images: Tensor) -> Tensor:
    if images.shape[-3] != 3:
        return images.mean(-3, keepdim=True)
    red, green, blue = images.split(1, dim=-3)
    return (0.2989 * red).add(green, alpha=0.587).add(blue, alpha=0.114)


def saturate(images: Tensor, ratio: float) -> Tensor:
    return images if ratio == 1 else images.lerp(grey(images), 1 - ratio)


def contrast(images: Tensor, ratio: float) -> Tensor:
    if ratio == 1:
        return images
    return images.lerp(grey(images).mean((-2, -1), keepdim=True), 1 - ratio)


def blur(images: Tensor, sigma: float) -> Tensor:
    """A Gaussian cut off at three sigma, with the image mirrored at its border."""
    if sigma == 0:
        return images
    radius = min(ceil(3 * sigma), min(images.shape[-2:]) - 1)
    offsets = torch.arange(-radius, radius + 1, device=images.device, dtype=images.dtype)
    channels = images.shape[-3]
    taps = torch.softmax(-0.5 * (offsets / max(sigma, 1e-3)) ** 2, 0).repeat(channels, 1, 1, 1)
    images = F.pad(images, (radius,) * 4, mode="reflect")
    return F.conv2d(F.conv2d(images, taps, groups=channels), taps.mT, groups=channels)


def see_at_age(images: Tensor, months: float) -> Tensor:
    images = blur(images, ages.blur_sigma(months, images.shape[-1]))
    images = saturate(images, ages.colour_weight(months))
    spectrum = torch.fft.rfft2(images)
    power = spectrum.abs().square()
    floor = _NEWBORN_POWER_FLOOR * (1 - ages.contrast_sensitivity(months))
    visible = power >= floor * power.amax((-3, -2, -1), keepdim=True)
    return torch.fft.irfft2(spectrum * visible, s=images.shape[-2:]).clamp(0, 1)
