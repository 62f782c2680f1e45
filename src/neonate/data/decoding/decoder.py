"""From what a reader gives to the pixels that a run wants."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from neonate.data.decoding import levels, pictures
from neonate.data.decoding.levels import Extent, Scale
from neonate.data.decoding.limits import UnreadableError
from neonate.data.decoding.opening import opened
from neonate.data.decoding.raster import Raster, upright_values
from neonate.spec import PICTURE_CHANNELS, ImageSpec, Shape


@dataclass(frozen=True)
class Decoded:
    """All but `pixels` is known only with `identify`."""

    pixels: np.ndarray  # uint8, (height, width, channels)
    pixel_hash: str = ""  # Of the image before it was scaled or resized.
    extent: Extent | None = None  # If the pixels depend on the levels.
    patient: str = ""  # A digest of a DICOM file's patient id.
    likeness: Image.Image | None = None  # RGB or L, not resized, and the same under any levels.


def decode(source: Any, spec: ImageSpec, identify: bool = False) -> Decoded:
    """The whole image, upright and resized. Nothing is cropped.

    With `identify` and no levels this is training's survey, so a scale in doubt is guessed.
    """
    with opened(source, spec.channels) as image:
        if spec.channels not in (PICTURE_CHANNELS, image.shape.channels):
            raise _misfit(image.shape.channels, spec)
        content = image.read(spec)
        if isinstance(content, Raster):
            decoded = _from_raster(content, spec, identify)
        else:
            decoded = _from_picture(content, spec, identify)
    if identify and image.patient_id:
        return replace(decoded, patient=digest(b"patient " + image.patient_id)[:16])
    return decoded


def describe(source: Any, channels: int | None = None) -> Shape:
    """A file's header is enough for this. A bare array of 2 or 4 channels counts as bands."""
    with opened(source, channels) as image:
        return image.shape


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _from_picture(picture: Image.Image, spec: ImageSpec, identify: bool) -> Decoded:
    profile = picture.info.get("icc_profile")
    picture = pictures.opaque(picture)
    pixels = pictures.resized_picture(picture, profile, spec)
    if not identify:
        return Decoded(pixels)
    likeness = picture.convert("RGB")  # A copy, which outlives the file and the caller's image.
    return Decoded(pixels, _picture_hash(likeness), likeness=likeness)


def _from_raster(raster: Raster, spec: ImageSpec, identify: bool) -> Decoded:
    if raster.channels != spec.channels:
        if not raster.picture_bands:
            raise _misfit(raster.channels, spec)
        raster = raster.as_picture()
    original = levels.undo_to_tensor(raster)  # What identifies the image, under any levels.
    if _has_only_picture_scale(raster, spec):
        raster = raster.as_picture()
    elif levels.kind_of(raster) not in spec.levels:
        raster = original

    scale: Scale = levels.EIGHT_BITS
    if raster.values.dtype != np.uint8:
        scale = levels.scale_for(raster, spec.levels, may_guess=identify and not spec.levels)
    shown = _shown(raster, scale)
    if isinstance(shown, np.ndarray):
        pixels = pictures.resized_bands(shown, spec)
    else:
        pixels = pictures.resized_picture(shown, raster.profile, spec)
    return _identified(pixels, original) if identify else Decoded(pixels)


def _has_only_picture_scale(raster: Raster, spec: ImageSpec) -> bool:
    """Whether three deep bands meet a run that was trained on deep pictures and on no bands."""
    if not (raster.are_bands and raster.picture_bands) or raster.values.dtype == np.uint8:
        return False
    is_picture_run = spec.channels == PICTURE_CHANNELS and raster.number_type in spec.levels
    return is_picture_run and levels.kind_of(raster) not in spec.levels


def _shown(raster: Raster, scale: Scale) -> Image.Image | np.ndarray:
    """An opaque picture, or bands, upright and in 8 bits."""
    is_ready = raster.values.dtype == np.uint8 and raster.no_data is None
    pixels = raster.values if is_ready else levels.to_eight_bits(raster, scale)
    pixels = upright_values(pixels, raster.orientation)
    if not raster.are_bands:
        return pictures.opaque(pictures.picture_of(pixels, raster.premultiplied))
    # Among bands, alpha marks where there is no data.
    return pixels[..., :-1] * (pixels[..., -1:] > 0) if raster.has_alpha else pixels


def _identified(pixels: np.ndarray, raster: Raster) -> Decoded:
    extent = None if raster.values.dtype == np.uint8 else levels.extent_of(raster)
    shown = _shown(raster, levels.own_scale(extent) if extent else levels.EIGHT_BITS)
    likeness = Image.fromarray(pictures.visible(shown)) if isinstance(shown, np.ndarray) else shown
    if extent or raster.are_bands:
        return Decoded(pixels, digest(raster.values.tobytes()), extent, likeness=likeness)
    return Decoded(pixels, _picture_hash(likeness), likeness=likeness)


def _picture_hash(picture: Image.Image) -> str:
    rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
    return digest(b"%d wide" % rgb.width + rgb.tobytes())


def _misfit(channels: int, spec: ImageSpec) -> UnreadableError:
    def named(count: int) -> str:
        return "3 channels (grey or colour)" if count == PICTURE_CHANNELS else f"{count} bands"

    return UnreadableError(f"it has {named(channels)}, but the run takes {named(spec.channels)}")
