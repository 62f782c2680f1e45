import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from neonate.data.decoding import ImageSpec, UnreadableError, decode

BYTES = arrays(np.uint8, (5, 6, 3), elements=st.integers(0, 255) | st.integers(0, 1))


@pytest.mark.parametrize("kind", ["grey.png", "grey.tif", "colour.png", "colour.tif"])
def test_twelve_bit_images_share_one_scale(kind, picture, seen, fitted):
    values = (picture if "colour" in kind else picture[..., 0]).astype(np.uint16)
    bright, dim = f"bright-{kind}", f"dim-{kind}"
    imagecodecs.imwrite(bright, values * 16)
    imagecodecs.imwrite(dim, values * 4)
    levels = fitted(bright, dim)
    assert levels == {"integer": [0, 4080]}
    assert fitted(bright, dim, stretch=False) == {"integer": [0, 4095]}
    assert np.array_equal(seen(bright, levels)[..., 0], picture[..., 0])
    assert np.abs(seen(dim, levels)[..., 0] - picture[..., 0] / 4).max() <= 0.5


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_floats_keep_their_contrast_despite_holes_and_hot_pixels(channels, picture, seen, fitted):
    values = picture[..., channels].astype(np.float32) * 1e-4 - 3
    values[3, 3], values[4, 4] = np.nan, 1e6
    values[10:12] = -9999
    photometric = "rgb" if channels else "minisblack"
    tifffile.imwrite("a.tif", values, photometric=photometric)
    tifffile.imwrite("gap.tif", values * np.nan, photometric=photometric)
    pixels = seen("a.tif", fitted("a.tif", "gap.tif"))[..., 0]
    assert pixels[-1].mean() - pixels[0].mean() > 120


@pytest.mark.parametrize("stretch", [True, False])
def test_each_band_has_its_own_scale(stretch, bands, seen, fitted):
    values = bands(4) * np.array([1e-3, 1, 50, 7]) + [-1, 0, 3000, 9]
    levels = fitted(values, stretch=stretch)
    assert np.array_equal(seen(values, levels), bands(4))
    with pytest.raises(UnreadableError, match="trained on float"):
        seen(values.clip(0).astype(np.uint16), levels)


@given(BYTES, st.sampled_from(["i4", "i8", "u4", "u8"]), st.sampled_from([None, 4095, 65535]))
def test_wide_integers_up_to_255_are_8_bit_under_any_levels(pixels, dtype, white):
    spec = ImageSpec(3, 5, 6, {"integer": [0, white]} if white else {})
    assert np.array_equal(decode(pixels.astype(dtype), spec).pixels, pixels)
    grey = Image.fromarray(pixels[..., 0].astype(np.int32))
    assert np.array_equal(decode(grey, spec).pixels[..., 0], pixels[..., 0])


@given(BYTES, st.sampled_from(["i2", "u2"]))
def test_16_bit_arrays_up_to_255_are_8_bit_after_8_bit_training(pixels, dtype):
    assert np.array_equal(decode(pixels.astype(dtype), ImageSpec(3, 5, 6)).pixels, pixels)


def test_a_dark_array_among_deep_ones_stays_dark(picture, seen, fitted):
    dark = picture.astype(np.int64)
    assert fitted(dark) == {}
    assert seen(dark, fitted(dark, dark * 16)).max() == 16
    assert seen(dark.astype(np.uint16), {"integer": [0, 4080]}).max() == 16


@pytest.mark.parametrize("dimming", [1, 4, 32])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_after_8_bit_training_a_dark_picture_stays_dark(name, dimming, picture, seen):
    imagecodecs.imwrite(name, picture.astype(np.uint16) // dimming * 257)
    assert np.array_equal(seen(name), picture // dimming)


@pytest.mark.parametrize(("dtype", "gain"), [("u2", 16), ("u2", 1), ("f4", 1), ("i2", -4)])
def test_a_scale_in_doubt_is_refused_except_in_the_survey(dtype, gain, picture, seen):
    tifffile.imwrite("a.tif", picture.astype(dtype) * gain, photometric="rgb")
    with pytest.raises(UnreadableError, match="convert it to 8 bits"):
        seen("a.tif")
    assert decode("a.tif", ImageSpec(3, 8, 8), identify=True).extent


def test_a_normalised_array_is_refused(picture):
    with pytest.raises(UnreadableError, match="Normalize"):
        decode(picture / 64 - 2, ImageSpec(3, 8, 8), identify=True)


def test_an_8_bit_picture_is_taken_as_it_looks_after_deep_training(picture, seen):
    assert np.array_equal(seen(picture, {"integer": [300, 2000]}), picture)


@pytest.mark.parametrize("count", [1, 3, 5])
def test_identity_does_not_depend_on_the_levels(count, bands, fitted):
    values = bands(count).astype(np.uint16) + 1000
    survey, later = (
        decode(values, ImageSpec(max(3, count), 8, 8, levels), identify=True)
        for levels in ({}, fitted(values, values * 9))
    )
    assert survey.pixel_hash == later.pixel_hash and survey.likeness == later.likeness
    assert survey.likeness.size == (40, 36) and np.ptp(survey.likeness) == 255
