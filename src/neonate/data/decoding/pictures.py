"""Steps on 8-bit pixels: transparency, resizing, colour profiles, and showing bands."""

import colorsys
import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from neonate.spec import PICTURE_CHANNELS, ImageSpec

_NEAR_WHITE = 224


def visible(pixels: np.ndarray) -> np.ndarray:
    """(..., H, W, C) pixels as RGB. Each band gets a hue of its own, from red round the wheel."""
    count = pixels.shape[-1]
    if count == PICTURE_CHANNELS:
        return pixels
    if count == 1:
        return pixels.repeat(PICTURE_CHANNELS, axis=-1)
    hues = np.array([colorsys.hsv_to_rgb(band / count, 1, 1) for band in range(count)], np.float32)
    return (pixels @ (hues / hues.sum(0))).round().astype(np.uint8)


def picture_of(pixels: np.ndarray, premultiplied: bool = False) -> Image.Image:
    """(H, W, C) pixels of grey or RGB, with or without alpha."""
    height, width, count = pixels.shape
    mode = ("L", "LA", "RGB", "RGBA")[count - 1]
    stored = mode.replace("A", "a") if premultiplied else mode
    picture = Image.frombytes(stored, (width, height), pixels.tobytes())
    return picture.convert(mode) if premultiplied else picture


def opaque(picture: Image.Image) -> Image.Image:
    """Show transparency over white, or over black if all that is drawn is nearly white."""
    if not picture.has_transparency_data:
        return picture if picture.mode in ("RGB", "L", "CMYK") else picture.convert("RGB")
    picture = picture.convert("RGBA")
    values = np.asarray(picture)
    drawn = values[values[..., 3] > values[..., 3].max() // 2, :3]
    backdrop = "black" if drawn.size and drawn.min() >= _NEAR_WHITE else "white"
    return Image.alpha_composite(Image.new("RGBA", picture.size, backdrop), picture).convert("RGB")


def resized_picture(picture: Image.Image, profile: bytes | None, spec: ImageSpec) -> np.ndarray:
    """An opaque picture at the spec's size, in sRGB."""
    picture = _resized(picture, spec)
    if profile and (transform := _to_srgb(profile, picture.mode)):
        picture = transform.apply(picture)
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def resized_bands(bands: np.ndarray, spec: ImageSpec) -> np.ndarray:
    planes = np.moveaxis(bands, 2, 0)
    return np.dstack([np.asarray(_resized(Image.fromarray(plane), spec)) for plane in planes])


def _resized(picture: Image.Image, spec: ImageSpec) -> Image.Image:
    return picture.resize((spec.width, spec.height), Image.Resampling.BICUBIC, reducing_gap=3)


@lru_cache(maxsize=32)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or for other channels: viewers ignore those too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),  # type: ignore[arg-type]
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # Threads share the transform.
        )
    except ImageCms.PyCMSError:
        return None
