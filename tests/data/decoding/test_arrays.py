import numpy as np
import pytest
import torch

from neonate.data.decoding import ImageSpec, UnreadableError, decode, describe, images_in, visible
from neonate.errors import InputError

SPEC = ImageSpec(3, 8, 8)


@pytest.mark.parametrize("count", [2, 3, 4, 13, 32])
def test_arrays_tensors_and_files_give_the_same_bands(count, bands, seen):
    values = bands(count)
    tensor = torch.from_numpy(values).permute(2, 0, 1)
    np.save("last.npy", values)
    np.save("first.npy", tensor.numpy())
    for source in (values, values / 255, tensor, tensor / 255, "last.npy", "first.npy"):
        assert describe(source) == (36, 40, count)
        assert np.array_equal(seen(source), values)


@pytest.mark.parametrize("shape", [(13, 8, 10), (8, 10, 13), (13, 8, 8), (3, 3, 13)])
def test_the_spec_finds_the_bands_of_a_small_patch(shape):
    values = np.zeros(shape, np.uint8)
    np.moveaxis(values, shape.index(13), -1)[:] = np.arange(13)
    assert (decode(values, ImageSpec(13, 4, 4)).pixels == np.arange(13)).all()


def test_four_channels_are_rgba_only_in_memory_and_to_a_run_of_pictures(seen):
    clear = np.zeros((8, 8, 4), np.uint8)
    assert (seen(clear, channels=3) == 255).all() and (seen(clear, channels=4) == 0).all()
    np.save("a.npy", clear)
    with pytest.raises(UnreadableError, match="4 bands"):
        decode("a.npy", SPEC)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.array([[{}]]), "type object"),
        (np.zeros((5, 8, 8, 3)), "stack of 5"),
        (np.zeros((0, 8)), "no pixels"),
        (np.zeros(8), "shape"),
    ],
)
def test_a_file_that_is_not_one_image(values, reason):
    np.save("a.npy", values)
    with pytest.raises(UnreadableError, match=reason):
        decode("a.npy", SPEC)


@pytest.mark.parametrize(
    ("make", "shape", "channels", "count"),
    [
        (np.zeros, (64, 48), 3, 1),
        (np.zeros, (64, 48, 1), 3, 1),
        (np.zeros, (64, 48, 4), 3, 1),
        (np.zeros, (1, 64, 48), 3, 1),
        (np.zeros, (2, 64, 48), 3, 2),
        (np.zeros, (13, 64, 48), 3, 13),
        (np.zeros, (100, 28, 28), 3, 100),
        (np.zeros, (3, 64, 48, 1), 3, 3),
        (np.zeros, (13, 64, 48), 13, 1),
        (np.zeros, (64, 64, 13), 13, 1),
        (torch.zeros, (3, 64, 48), 3, 1),
        (torch.zeros, (2, 64, 48), 2, 1),
        (torch.zeros, (5, 13, 64, 48), 13, 5),
    ],
)
def test_a_batch_is_told_from_an_image(make, shape, channels, count):
    spec = ImageSpec(channels, 8, 8)
    shapes = [decode(each, spec).pixels.shape for each in images_in(make(shape), spec)]
    assert shapes == [(8, 8, channels)] * count


@pytest.mark.parametrize(
    "images",
    [
        np.zeros((3, 64, 64)),
        np.zeros((4, 64, 64)),
        np.zeros((64, 64, 13)),
        np.zeros((48, 64, 13)),
        torch.zeros(2, 64, 64),
        np.zeros(64),
    ],
)
def test_a_shape_in_doubt_is_refused_with_the_fix(images):
    with pytest.raises(InputError, match="a list"):
        images_in(images, SPEC)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 13, 32])
def test_every_band_is_visible(count):
    one_band_each = np.eye(count, dtype=np.uint8).reshape(count, 1, 1, count) * 255
    shown = visible(one_band_each)
    assert shown.shape == (count, 1, 1, 3) and shown.dtype == np.uint8
    assert shown.max(-1).min() >= 15 and len(np.unique(shown, axis=0)) == count
    assert (visible(np.full((1, 1, count), 255, np.uint8)) == 255).all()
