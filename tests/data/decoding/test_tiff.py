import hashlib
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from neonate.data.decoding import ImageSpec, UnreadableError, decode, describe

GREY = {"photometric": "minisblack"}


def widened(pixels, dtype):
    gain = {"u1": 1, "u2": 257, "i2": 100, "u4": 70_000, "f4": 1 / 255, "f8": 1 / 255}[dtype]
    return (pixels.astype(float) * gain).astype(dtype)


def write_bands(layout, values):
    planes = values.transpose(2, 0, 1)
    data, options = {
        "interleaved": (values, {**GREY, "planarconfig": "contig", "metadata": None}),
        "planar": (planes, {**GREY, "planarconfig": "separate", "metadata": None}),
        "imagej": (planes, {"imagej": True, "metadata": {"axes": "CYX"}}),
        "ome": (planes, {**GREY, "ome": True, "metadata": {"axes": "CYX"}}),
        "bands first": (planes, GREY),
        "bands last": (values, GREY),
    }[layout]
    tifffile.imwrite("a.tif", data, **options)
    return "a.tif"


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    "layout", ["interleaved", "planar", "imagej", "ome", "bands first", "bands last"]
)
def test_every_band_is_read(layout, dtype, bands, seen, fitted):
    for count in (2, 3, 4, 13, 32):
        path = write_bands(layout, widened(bands(count), dtype))
        assert describe(path) == (36, 40, count)
        assert np.array_equal(seen(path, fitted(path)), bands(count))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f4", "f8"])
@pytest.mark.parametrize("form", ["grey", "rgb", "planar rgb", "bands"])
def test_every_orientation_and_byte_order(dtype, form, picture, seen, fitted):
    stored = picture[..., 0] // 2 + picture[..., 1] // 3 if form == "grey" else picture.copy()
    stored[0, 0], stored[0, 1] = 0, 255
    values = widened(stored.transpose(2, 0, 1) if form == "planar rgb" else stored, dtype)
    options = {"photometric": "rgb" if "rgb" in form else "minisblack"}
    if form != "grey":
        options["planarconfig"] = "separate" if form == "planar rgb" else "contig"
    for orientation, order, compression in product(range(1, 9), "<>", (None, "lzw")):
        tags = [(274, "H", 1, orientation)]
        tifffile.imwrite(
            "a.tif", values, byteorder=order, compression=compression, extratags=tags, **options
        )
        image = Image.fromarray(stored).convert("RGB")
        image.getexif()[274] = orientation
        assert np.array_equal(seen("a.tif", fitted("a.tif")), ImageOps.exif_transpose(image))


@pytest.mark.parametrize(("dtype", "held_as"), [("<u2", "<u2"), (">u2", ">u2"), ("<i2", "i4")])
def test_the_pixel_hashes_in_stored_runs_still_match(dtype, held_as, picture):
    tifffile.imwrite("a.tif", picture[..., 0].astype(dtype))
    expected = hashlib.sha256(picture[..., 0].astype(held_as).tobytes()).hexdigest()
    assert decode("a.tif", ImageSpec(3, 8, 8), identify=True).pixel_hash == expected


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_alpha_is_only_what_the_file_calls_alpha(dtype, planes, bands, seen):
    pixels = bands(4)
    pixels[..., 3] = np.where(pixels[..., 3] > 128, 255, 0)
    values = widened(pixels if planes == "contig" else pixels.transpose(2, 0, 1), dtype)
    options = {"photometric": "rgb", "planarconfig": planes}
    tifffile.imwrite("infrared.tif", values, extrasamples=["unspecified"], **options)
    tifffile.imwrite("alpha.tif", values, extrasamples=["unassalpha"], **options)
    assert np.array_equal(seen("infrared.tif"), pixels)
    assert np.array_equal(seen("infrared.tif", channels=3), pixels[..., :3])
    assert np.array_equal(seen("alpha.tif"), np.where(pixels[..., 3:], pixels[..., :3], 255))


def test_premultiplied_alpha(seen):
    values = np.full((8, 8, 4), (32768, 0, 0, 32768), np.uint16)
    tifffile.imwrite("a.tif", values, photometric="rgb", extrasamples=["assocalpha"])
    assert np.abs(seen("a.tif") - (255, 127, 127)).max() <= 1


@pytest.mark.parametrize("bits", [12, 16])
def test_white_as_zero(bits, picture, seen):
    white = 2**bits - 1
    values = (white - picture[..., 0] / 255 * white).round().astype(np.uint16)
    tifffile.imwrite("a.tif", values, photometric="miniswhite")
    if bits == 12:  # Packed by hand: the installed codecs only unpack.
        packed = np.packbits(np.unpackbits(values.astype(">u2")[..., None].view("u1"), 2)[..., 4:])
        with tifffile.TiffFile("a.tif", mode="r+") as tiff:
            tiff.pages[0].tags["BitsPerSample"].overwrite(12)
            tiff.pages[0].tags["StripByteCounts"].overwrite(packed.size)
            tiff.filehandle.seek(tiff.pages[0].dataoffsets[0])
            tiff.filehandle.write(packed.tobytes())
    assert np.array_equal(seen("a.tif")[..., 0], picture[..., 0])


def test_a_geotiff_with_gaps_and_overviews(bands, seen, fitted):
    expected = bands(5)
    values = expected.astype(np.uint16) * np.arange(1, 6, dtype=np.uint16) + 1000
    values[5:15], expected[5:15] = 65535, 0
    options = {**GREY, "planarconfig": "contig", "metadata": None, "tile": (16, 16)}
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(values, extratags=[(42113, "s", 0, "65535")], compression="zlib", **options)
        tiff.write(values[::2, ::2], subfiletype=1, **options)
    assert np.array_equal(seen("a.tif", fitted("a.tif")), expected)


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((5, 36, 40), {"imagej": True, "metadata": {"axes": "ZYX"}}, "stack of 5 slices"),
        ((5, 2, 36, 40), {"ome": True, "metadata": {"axes": "TCYX"}}, "5 time points"),
        ((5, 36, 40), {"metadata": None}, "stack of 5 pages"),
        ((5, 36, 40, 3), {}, "stack of 5 images"),
        ((5, 36, 40, 3), {"truncate": True}, "stack of 5 images"),
        ((50, 64, 64), {}, "50 bands or slices"),
    ],
)
def test_a_stack_is_refused(shape, options, reason):
    tifffile.imwrite("a.tif", np.zeros(shape, np.uint8), **options)
    with pytest.raises(UnreadableError, match=reason):
        decode("a.tif", ImageSpec(3, 8, 8))


@pytest.mark.parametrize("mode", ["1", "RGB"])
def test_a_document_is_read_from_its_first_page(mode, picture, seen):
    first, second = (Image.fromarray(each).convert(mode) for each in (picture, ~picture))
    first.save("a.tif", save_all=True, append_images=[second])
    assert np.array_equal(seen("a.tif"), first.convert("RGB"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_thumbnail_is_passed_over(order, picture, seen):
    with tifffile.TiffWriter("a.tif") as tiff:
        for pixels, is_reduced in [(picture, 0), (picture[::3, ::5], 1)][::order]:
            tiff.write(pixels, subfiletype=is_reduced, metadata=None)
    assert np.array_equal(seen("a.tif"), picture)


@pytest.mark.parametrize("layout", ["interleaved", "imagej", "ome", "bands first"])
def test_truncated_bands_are_unreadable(layout, bands):
    path = Path(write_bands(layout, bands(4)))
    path.write_bytes(path.read_bytes()[:3500])
    with pytest.raises(UnreadableError):
        decode(path, ImageSpec(4, 8, 8))


@pytest.mark.parametrize(("count", "channels"), [(6, 3), (6, 4), (3, 6)])
def test_a_misfit_gives_both_counts(count, channels, bands):
    with pytest.raises(UnreadableError, match=f"has {count} .* takes {channels} "):
        decode(write_bands("planar", bands(count)), ImageSpec(channels, 8, 8))


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_run_of_deep_pictures_takes_the_first_page_of_channels(count, bands, seen):
    path = write_bands("imagej", widened(bands(count), "u2"))
    assert np.array_equal(seen(path, {"integer": [0, 65535]}, 3), bands(count)[..., [0, 0, 0]])


def test_the_limit_on_values_is_checked_on_the_header(bands):
    with tifffile.TiffFile(write_bands("interleaved", bands(13)), mode="r+") as tiff:
        for name in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[name].overwrite(10_000)
    with pytest.raises(UnreadableError, match="13 bands hold more than"):
        describe("a.tif")
