from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import noise, save
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate.data.augment import Draws, augment, draw
from neonate.recipe.schema import Augment
from neonate.spec import Size
from neonate.training.feed import hardest, in_proportion

IMAGE = torch.rand(1, 3, 16, 16, generator=torch.Generator().manual_seed(0))


def augmented(settings, flips):
    fields = draw(settings, np.array(flips), 1.0, Size(16, 16), np.random.default_rng(0))
    return augment(
        IMAGE.expand(len(flips), -1, -1, -1),
        Draws(*map(torch.from_numpy, fields)),
        settings,
        Size(16, 16),
    )


def test_a_tint_changes_colours_a_little_and_spares_intact_images():
    change = (augmented(Augment(tint=0.3), [0] * 20) - IMAGE).abs().amax((1, 2, 3))
    assert 0.005 < change.min() < change.max() < 0.3
    assert among(IMAGE[0], augmented(Augment(tint=0.3, intact=1), [0]))


def among(image, candidates):
    return any(torch.allclose(image, each, atol=1e-4) for each in candidates)


def test_the_eight_flips_are_exact_and_the_second_is_the_mirror():
    results = augmented(Augment(flip="all"), range(8))
    assert among(results[0], IMAGE) and among(results[1], IMAGE.flip(-1))
    for turns in range(4):
        assert among(IMAGE[0].rot90(turns, (1, 2)), results)
        assert among(IMAGE[0].flip(-1).rot90(turns, (1, 2)), results)


def test_a_shift_is_a_crop_of_the_padded_image():
    padded = torch.nn.functional.pad(IMAGE[0], (2, 2, 2, 2))
    crops = [padded[:, y : y + 16, x : x + 16] for y in range(5) for x in range(5)]
    results = augmented(Augment(shift=2, padding="zeros"), [0] * 200)
    assert all(among(each, crops) for each in results) and all(
        among(each, results) for each in crops
    )


@given(st.lists(st.floats(0.1, 9), min_size=1, max_size=40), st.integers(1, 99), st.integers(0, 99))
def test_sampling_gives_each_image_its_due(weights, count, seed):
    weights, rng = np.array(weights), np.random.default_rng(seed)
    drawn = np.bincount(in_proportion(weights, count, rng), minlength=len(weights))
    assert np.abs(drawn - count * weights / weights.sum()).max() < 1 + 1e-9
    assert len(set(hardest(weights, count, rng))) == min(count, len(weights))


def mirrored(pixels, label, rng):
    y, x = rng.integers(2, 14, 2)
    pixels[y : y + 16, x : x + 3] = pixels[y + 13 : y + 16, x : x + 12] = 255
    return pixels[:, ::-1] if label else pixels


def coloured(pixels, label, rng):
    pixels[8:24, 8:24] = (150, 100, 100) if label else (100, 125, 100)  # Equally bright.
    return pixels


def marked(pixels, label, rng):
    if label:
        pixels[:, -1] = 255
    return pixels


@pytest.mark.parametrize("paint", [mirrored, coloured, marked])
def test_the_default_recipe_does_not_erase_the_label(paint):
    rng = np.random.default_rng(0)
    for index in range(160):
        save(Path(f"data/{index % 2}/{index}.png"), paint(noise(rng, 32), index % 2, rng))
    assert neonate.train("data", epochs=25, size=32, settings={"network.stride": 2}).accuracy > 0.95
