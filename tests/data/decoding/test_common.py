import hashlib
import os
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from helpers import SHARED, needs_shared, save
from PIL import Image, ImageCms, ImageOps

from neonate.data.decoding import ImageSpec, UnreadableError, decode, describe

SPEC = ImageSpec(3, 32, 32)


def distance(found, expected):
    return np.abs(found - np.asarray(expected)).mean()


@pytest.mark.parametrize(
    "suffix", ["png", "jpg", "webp", "tif", "bmp", "avif", "gif", "ppm", "heic", "jp2"]
)
def test_every_format_gives_the_picture(suffix, picture, seen):
    pillow_heif.register_heif_opener()
    assert distance(seen(save(Path(f"a.{suffix}"), picture)), picture) < 5


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "png"), ("P", "png"), ("CMYK", "jpg"), ("1", "png"), ("P", "tif"), ("CMYK", "tif")],
)
def test_every_mode_gives_the_picture(mode, suffix, picture, seen):
    image = Image.fromarray(picture).convert(mode)
    assert distance(seen(save(Path(f"a.{suffix}"), image)), image.convert("RGB")) < 3


def test_every_kind_of_source_gives_one_result(picture):
    path = save(Path("a.png"), picture)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(path)
    member = zipfile.Path("a.zip", "a.png")
    for source in (path, "a.png", member, Image.open(path), picture, lambda: path):
        decoded = decode(source, ImageSpec(3, 24, 40), identify=True)
        assert np.array_equal(decoded.pixels, picture)
        assert np.array_equal(decoded.likeness, picture)
        assert decoded.pixel_hash == hashlib.sha256(b"40 wide" + picture.tobytes()).hexdigest()
        assert (decoded.extent, decoded.patient) == (None, "")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(suffix, orientation, picture, seen):
    image = Image.fromarray(picture)
    image.getexif()[274] = orientation
    upright = ImageOps.exif_transpose(image)
    assert distance(seen(image), upright) == 0
    assert distance(seen(save(Path(f"a.{suffix}"), image, exif=image.getexif())), upright) < 4


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 0)])
def test_a_drawing_on_a_clear_background_stays_visible(ink, backdrop, seen):
    drawing = np.full((32, 32, 4), ink, np.uint8)
    drawing[..., 3] = 0
    drawing[8:12, :, 3] = 255
    pixels = seen(save(Path("a.png"), drawing))
    assert (pixels[9] == ink).all() and (pixels[20] == backdrop).all()


def test_any_aspect_ratio_keeps_the_border():
    wide = np.zeros((20, 300, 3), np.uint8)
    wide[:, :10] = 255
    assert decode(wide, SPEC).pixels[:, 0].min() > 200


@pytest.mark.parametrize("side", [400, 1600])
def test_a_jpeg_has_one_identity_at_any_usual_size(side, picture):
    path = save(Path("a.jpg"), Image.fromarray(picture).resize((side, side)))
    small, large = (decode(path, ImageSpec(3, size, size), identify=True) for size in (32, 224))
    assert small.pixel_hash == large.pixel_hash


@pytest.mark.parametrize(("orientation", "drafted"), [(1, (800, 400)), (6, (800, 1600))])
def test_a_draft_covers_the_upright_spec(orientation, drafted):
    image = Image.new("RGB", (1600, 800))
    image.getexif()[274] = orientation
    path = save(Path("a.jpg"), image, exif=image.getexif())
    assert decode(path, ImageSpec(3, 64, 700), identify=True).likeness.size == drafted


def test_a_heic_is_not_read_from_its_thumbnail():
    pillow_heif.register_heif_opener()
    path = save(Path("a.heic"), Image.new("RGB", (512, 512), "teal"), thumbnails=[384])
    assert decode(path, SPEC, identify=True).likeness.size == (512, 512)


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("channels", [0, slice(None)])
def test_deep_jpeg_2000_keeps_its_low_bits(bits, channels, picture, seen, fitted):
    values = picture[..., channels].astype(np.uint16) + (2**bits - 256)
    Path("a.jp2").write_bytes(imagecodecs.jpeg2k_encode(values, level=0, bitspersample=bits))
    assert np.array_equal(seen("a.jp2", fitted("a.jp2"))[..., channels], picture[..., channels])
    assert seen("a.jp2").min() > 235


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_deep_picture_is_converted_by_its_profile(suffix, picture, seen):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, green = profile.index(b"rXYZ"), profile.index(b"gXYZ")
    profile[red], profile[green] = b"gr"  # Swaps the two primaries.
    deep = picture.astype(np.uint16) * 257
    if suffix == "tif":
        imagecodecs.imwrite("a.tif", deep, photometric="rgb", iccprofile=bytes(profile))
    else:
        chunk, png = b"iCCPa\0\0" + zlib.compress(profile), imagecodecs.png_encode(deep)
        chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        Path("a.png").write_bytes(png[:33] + chunk + png[33:])
    assert distance(seen(f"a.{suffix}"), picture[..., [1, 0, 2]]) < 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tif", "jp2"])
def test_a_truncated_file_is_unreadable(suffix, bands):
    path = save(Path(f"a.{suffix}"), bands(3))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UnreadableError):
        decode(path, SPEC)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_not_opened():
    os.mkfifo("a.png")
    with pytest.raises(UnreadableError, match="no image is there"):
        decode(Path("a.png"), SPEC)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("side", "reason"), [(16_000, "limit of 250"), (60_000, "limit of 250"), (14_500, "truncated")]
)
def test_the_pixel_limit_is_checked_on_the_header(side, reason, picture):
    content = bytearray(save(Path("a.png"), picture[..., 0]).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("a.png").write_bytes(content[:-30])
    with pytest.raises(UnreadableError, match=reason):
        decode("a.png", SPEC)


def test_an_ordinary_file_imports_no_heavy_library(picture):
    save(Path("a.jpg"), picture)
    code = (
        "import sys; from neonate.data.decoding import *; decode('a.jpg', ImageSpec(3, 8, 8)); "
        "print({'torch', 'pydantic', 'tifffile', 'imagecodecs', 'pydicom'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@needs_shared
def test_real_files_in_unusual_forms():
    with tarfile.open(SHARED / "formats.tar.xz") as archive:
        archive.extractall(".", filter="data")
    pictures = {}
    for path in Path("formats").glob("*/*.*"):
        decoded = decode(path, SPEC, identify=True)
        pictures[path.name] = decoded.pixels.astype(int)
        height, width, _ = describe(path)
        assert width / height == pytest.approx(np.divide(*decoded.likeness.size), 0.01), path
    assert len(pictures) > 190
    for number in range(2, 9):
        assert distance(pictures[f"Landscape_{number}.jpg"], pictures["Landscape_1.jpg"]) < 2
    for name in (".Lab.tif", ".avif", ".gif", "_jpg.tif", "_rle8.bmp"):
        assert distance(pictures[f"hopper{name}"], pictures["hopper.png"]) < 6, name
    assert distance(pictures["hopper_16bit.pgm"], pictures["hopper_8bit.pgm"]) < 2
