import struct
import tarfile
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import torch
from helpers import SHARED, needs_shared, save
from PIL import Image, ImageOps

from neonate.data.cache import decode_all
from neonate.data.decode import UnreadableError, decode
from neonate.data.items import Item
from neonate.spec import ImageSpec
from neonate.data.sources import find_images

RAMP = np.linspace(0, 255, 32).round().astype(np.uint8)
PICTURE = np.dstack(np.broadcast_arrays(RAMP[:, None], RAMP[None, :], np.uint8(90)))


def seen(source, side=32):
    return decode(source, side, {}).pixels.astype(int)


def distance(source, expected):
    return np.abs(seen(source) - expected).mean()


def decode_files(paths):
    return decode_all([Item(str(path), path, "a") for path in paths], ImageSpec(3, 32, 32))


@pytest.mark.parametrize(
    "suffix", ["png", "jpg", "webp", "tif", "bmp", "avif", "gif", "ppm", "heic"]
)
def test_every_format_gives_the_picture(suffix):
    pillow_heif.register_heif_opener()
    assert distance(save(Path(f"a.{suffix}"), PICTURE), PICTURE) < 5


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", "png"), ("P", "png"), ("CMYK", "jpg"), ("1", "png")]
)
def test_every_mode_gives_the_picture(mode, suffix):
    picture = Image.fromarray(PICTURE).convert(mode)
    assert distance(save(Path(f"a.{suffix}"), picture), np.asarray(picture.convert("RGB"))) < 3


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(suffix, orientation):
    picture = Image.fromarray(PICTURE)
    picture.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(picture))
    assert distance(picture, upright) == 0
    assert distance(save(Path(f"a.{suffix}"), picture, exif=picture.getexif()), upright) < 4


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 0)])
def test_a_drawing_on_a_clear_background_stays_visible(ink, backdrop):
    drawing = np.full((32, 32, 4), ink, np.uint8)
    drawing[..., 3] = 0
    drawing[8:12, :, 3] = 255
    pixels = seen(save(Path("a.png"), drawing))
    assert (pixels[9] == ink).all() and (pixels[20] == backdrop).all()


def test_arrays_and_tensors_give_the_same_picture():
    tensor = torch.from_numpy(PICTURE).permute(2, 0, 1)
    for source in (PICTURE, PICTURE / 255, PICTURE.astype(np.int64), tensor, tensor / 255):
        assert distance(source, PICTURE) == 0


def test_any_aspect_ratio_keeps_the_border():
    wide = np.zeros((20, 300, 3), np.uint8)
    wide[:, :10] = 255
    assert seen(wide)[:, 0].min() > 200


@pytest.mark.parametrize("kind", ["grey.png", "grey.tif", "colour.png", "colour.tif"])
def test_twelve_bit_images_share_one_scale(kind):
    values = (PICTURE if "colour" in kind else PICTURE[..., 0]).astype(np.uint16)
    paths = [Path(f"bright-{kind}"), Path(f"dim-{kind}")]
    for path, gain in zip(paths, (16, 4), strict=True):
        imagecodecs.imwrite(path, values * gain)
    decoded = decode_files(paths)
    bright, dim = decoded.images.read([0, 1])[..., 0].astype(int)
    assert np.array_equal(bright, PICTURE[..., 0])
    assert np.abs(dim - PICTURE[..., 0] / 4).max() <= 0.5
    assert np.array_equal(decode(paths[1], 32, decoded.levels).pixels[..., 0], dim)


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_float_images_keep_their_contrast_despite_holes_and_hot_pixels(channels):
    values = PICTURE[..., channels].astype(np.float32) * 1e-4 - 3
    values[3, 3], values[4, 4] = np.nan, 1e6
    values[10:12] = -9999
    imagecodecs.imwrite("a.tif", values, photometric="minisblack" if channels == 0 else "rgb")
    pixels = decode_files([Path("a.tif")]).images.read([0])[0, ..., 0].astype(int)
    assert pixels[-1].mean() - pixels[0].mean() > 120


def test_deep_tiffs_with_white_as_zero_or_an_infrared_band():
    deep = PICTURE.astype(np.uint16) * 257
    imagecodecs.imwrite("a.tif", ~deep[..., 0], photometric="miniswhite")
    assert np.array_equal(seen(Path("a.tif"))[..., 0], PICTURE[..., 0])
    imagecodecs.imwrite("b.tif", deep[..., [0, 1, 2, 0]], photometric="rgb", extrasample=0)
    assert np.array_equal(seen(Path("b.tif")), PICTURE)


@pytest.mark.parametrize("side", [400, 1600])
def test_a_jpeg_has_one_identity_at_any_size(side):
    path = save(Path("a.jpg"), Image.fromarray(PICTURE).resize((side, side)))
    assert decode(path, 32, {}).pixel_hash == decode(path, 224, {}).pixel_hash


def test_a_deep_file_among_ordinary_ones_looks_as_they_do():
    dull = PICTURE[..., 0] // 4 + 100
    paths = [save(Path("a.png"), dull), save(Path("b.png"), dull.astype(np.uint16) * 257)]
    ordinary, deep = decode_files(paths).images.read([0, 1])
    assert np.array_equal(ordinary, deep)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp"])
def test_a_truncated_file_is_unreadable(suffix):
    path = save(
        Path(f"a.{suffix}"), np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UnreadableError):
        seen(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("side", "reason"), [(16_000, "limit of 250"), (60_000, "limit of 250"), (14_500, "truncated")]
)
def test_the_pixel_limit_is_checked_on_the_header(side, reason):
    content = bytearray(save(Path("a.png"), PICTURE[..., 0]).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("a.png").write_bytes(content[:-30])
    with pytest.raises(UnreadableError, match=reason):
        seen(Path("a.png"))


@needs_shared
def test_real_files_in_unusual_forms():
    with tarfile.open(SHARED / "formats.tar.xz") as archive:
        archive.extractall(".", filter="data")
    pictures = {path.name: seen(path) for path in find_images(Path("formats"))}
    assert len(pictures) > 190
    for number in range(2, 9):
        assert np.abs(pictures[f"Landscape_{number}.jpg"] - pictures["Landscape_1.jpg"]).mean() < 2
    for name in (
        "hopper.Lab.tif",
        "hopper.avif",
        "hopper.gif",
        "hopper_jpg.tif",
        "hopper_rle8.bmp",
    ):
        assert np.abs(pictures[name] - pictures["hopper.png"]).mean() < 6, name
    assert np.abs(pictures["hopper_16bit.pgm"] - pictures["hopper_8bit.pgm"]).mean() < 2
    assert np.ptp(decode_files([Path("formats/pillow/12in16bit.tif")]).images.pixels) > 60
