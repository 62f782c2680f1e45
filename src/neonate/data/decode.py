"""The one decoder: from a file, a PIL image, an array or a tensor to the picture a person sees."""

import hashlib
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from neonate.data.levels import Extent, Levels, extent, to_eight_bits
from neonate.errors import missing_extra

MAX_PIXELS = 250_000_000
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_NEAR_WHITE = 224
_LEAST_DRAFT = 375  # An eighth of a 12-megapixel photograph.


class UnreadableError(Exception):
    """One image cannot be decoded. The message is the reason."""


@dataclass(frozen=True)
class Decoded:
    pixels: np.ndarray  # uint8, (side, side, 3)
    pixel_hash: str  # Of the picture before it was resized, if asked for.
    extent: Extent | None  # For an image of more than 8 bits.


def decode(source: Any, side: int, levels: Levels, hashed: bool = True) -> Decoded:
    """The whole picture, upright, in sRGB, squeezed to a square. Nothing is cropped."""
    with _naming_the_reason():
        picture, orientation = _open(source, side, levels)
        deep, pixel_hash = None, ""
        if isinstance(picture, np.ndarray):
            pixel_hash = digest(picture.tobytes()) if hashed else ""
            picture, deep = _from_deep(picture, levels)
        profile = picture.info.get("icc_profile")
        if orientation != 1:
            picture = picture.copy()
            picture.getexif()[ExifTags.Base.Orientation] = orientation
            ImageOps.exif_transpose(picture, in_place=True)
        picture = _opaque(picture)
        if hashed and deep is None:
            pixel_hash = digest(b"%d wide" % picture.width + picture.convert("RGB").tobytes())
        picture = picture.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
        if profile and (transform := _to_srgb(profile, picture.mode)):
            picture = transform.apply(picture)
        return Decoded(np.asarray(picture.convert("RGB")), pixel_hash, deep)


def native_side(source: Any) -> float:
    """The side of a square with as many pixels. A file's header is enough for this."""
    with _naming_the_reason():
        if isinstance(source, Path):
            with suppress(UnidentifiedImageError), _open_file(source) as header:
                return (header.width * header.height) ** 0.5
        picture, _ = _open(source, MAX_PIXELS, {})
        height, width = picture.shape[:2] if isinstance(picture, np.ndarray) else picture.size
        return (height * width) ** 0.5


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _naming_the_reason() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise UnreadableError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableError("not an image in a known format") from None
    except MemoryError:
        raise
    except Exception as error:  # A damaged file can make a codec raise anything.
        raise UnreadableError(getattr(error, "strerror", None) or str(error)) from error


def _open(source: Any, side: int, levels: Levels) -> tuple[Image.Image | np.ndarray, int]:
    """An 8-bit picture or an array of deeper values, and the EXIF orientation still to apply."""
    if callable(source):
        source = source()
    if isinstance(source, str | PathLike):
        return _read_file(Path(source), side)
    if isinstance(source, Image.Image):
        return _loaded(source)
    values = _from_array(source)
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and "float" not in levels:
        if values.min() < -0.2:
            raise UnreadableError("its values are not from 0 to 1; leave out any Normalize")
        pixels = (values.clip(0, 1) * 255).round()
        if np.abs(pixels / 255 - values).max() < 1e-6:  # An 8-bit picture, after ToTensor.
            return Image.fromarray(pixels.astype(np.uint8)), 1
    return values, 1


def _read_file(path: Path, side: int) -> tuple[Image.Image | np.ndarray, int]:
    try:
        picture = _open_file(path)
    except UnidentifiedImageError:
        with path.open("rb") as file:
            if file.read(4) not in _TIFF_SIGNATURES:
                raise
        return _read_deep_colour(path, has_alpha=False), 1
    with picture:
        tags = getattr(picture, "tag_v2", {})
        is_png = picture.format == "PNG"
        is_deep = np.max(tags.get(ExifTags.Base.BitsPerSample, 8)) > 8
        if picture.mode in ("RGB", "RGBA") and (is_deep or (is_png and ";16" in str(picture.tile))):
            return _read_deep_colour(path, is_png or picture.mode == "RGBA"), _orientation(picture)
        # A large JPEG decodes far faster at a reduced scale. With a floor under that scale, its
        # pixel hash is the same in runs of any usual size.
        picture.draft(None, (max(side, _LEAST_DRAFT),) * 2)
        values, orientation = _loaded(picture)
        white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
        if white_is_zero and isinstance(values, np.ndarray) and values.dtype.kind == "u":
            values = ~values  # Pillow inverts only 8-bit images.
        return values, orientation


def _open_file(path: Path) -> ImageFile.ImageFile:
    if not path.is_file():
        raise UnreadableError("no image is there" if path.exists() else "no such file")
    formats = _formats()
    if path.suffix.lower() in (".heic", ".heif"):
        formats = (*formats, _heif_format())
    picture = Image.open(path, formats=formats)
    if picture.width * picture.height > MAX_PIXELS:
        picture.close()
        raise UnreadableError(_TOO_LARGE)
    return picture


@cache
def _formats() -> tuple[str, ...]:
    """Pillow's own guard is raised to our limit: it would refuse a 200-megapixel photograph."""
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    return ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")


@cache
def _heif_format() -> str:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise missing_extra("HEIC", "heic") from None
    register_heif_opener()
    return "HEIF"


def _loaded(picture: Image.Image) -> tuple[Image.Image | np.ndarray, int]:
    picture.load()  # Pillow turns a TIFF upright here, and then drops its orientation tag.
    orientation = _orientation(picture)
    if picture.mode[0] not in "IF":
        return picture, orientation
    values = np.asarray(picture)
    if (clear := picture.info.get("transparency")) is not None:
        values = np.dstack([values, (values != clear) * np.uint16(65535)]).astype(np.uint16)
    return values, orientation


def _orientation(picture: Image.Image) -> int:
    return picture.getexif().get(ExifTags.Base.Orientation, 1)


def _read_deep_colour(path: Path, has_alpha: bool) -> Image.Image | np.ndarray:
    """Pillow would drop the low byte of 16-bit colour, and cannot open float colour."""
    import imagecodecs

    logging.getLogger("imagecodecs").setLevel(logging.ERROR)  # It remarks on interlaced files.
    values = _from_array(imagecodecs.imread(path.read_bytes(), codec=["png", "tiff"]))
    if isinstance(values, np.ndarray) and values.ndim == 3 and not has_alpha:
        return values[..., :3] if values.shape[2] > 2 else values[..., 0]  # No infrared band.
    return values


def _from_array(source: Any) -> Image.Image | np.ndarray:
    is_tensor = hasattr(source, "detach")
    if is_tensor:
        source = (source.float() if source.is_floating_point() else source).detach().cpu()
    values = np.asarray(source)
    if values.ndim == 3 and values.shape[0] <= 4 and (is_tensor or values.shape[2] > 4):
        values = values.transpose(1, 2, 0)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    is_image = values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)
    if not is_image or not values.size or values.dtype.kind not in "buif":
        raise UnreadableError(f"shape {values.shape} is not that of an image of 1 to 4 channels")
    if values.shape[0] * values.shape[1] > MAX_PIXELS:
        raise UnreadableError(_TOO_LARGE)
    return Image.fromarray(values) if values.dtype in (np.uint8, bool) else values


def _from_deep(values: np.ndarray, levels: Levels) -> tuple[Image.Image, Extent]:
    has_alpha = values.ndim == 3 and values.shape[2] in (2, 4)
    colour = values[..., :-1] if has_alpha else values
    picture = to_eight_bits(colour, levels)
    if has_alpha:
        picture = np.dstack([picture, to_eight_bits(values[..., -1], {})])
    return Image.fromarray(picture), extent(colour)


def _opaque(picture: Image.Image) -> Image.Image:
    """Show transparency over white, or over black if all that is drawn is nearly white."""
    if not picture.has_transparency_data:
        return picture if picture.mode in ("RGB", "L", "CMYK") else picture.convert("RGB")
    picture = picture.convert("RGBA")
    values = np.asarray(picture)
    drawn = values[values[..., 3] > values[..., 3].max() // 2, :3]
    backdrop = "black" if drawn.size and drawn.min() >= _NEAR_WHITE else "white"
    return Image.alpha_composite(Image.new("RGBA", picture.size, backdrop), picture).convert("RGB")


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
