import io
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import SHARED, needs_shared, noise, photo
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from neonate.data.copies import SIGNATURE_BYTES, copy_pairs, neighbours, signature


def resaved(picture, quality=50):
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def cropped(picture, shares):
    left, top, right, bottom = np.round(np.multiply(shares, picture.size * 2))
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


def augmented(picture, rng):
    picture = cropped(picture, rng.uniform(0, 0.05, 4)).transpose(int(rng.integers(7)))
    picture = ImageEnhance.Brightness(picture).enhance(rng.uniform(0.7, 1.3))
    return resaved(picture.resize(rng.integers(48, 192, 2).tolist()), int(rng.integers(50, 96)))


def frames(part, count, jitter=0, sigma=3):
    rng = np.random.default_rng(0)
    for top, left in rng.integers(jitter + 1, size=(count, 2)):
        view = np.asarray(part.convert("L"))[top : top + 128, left : left + 128]
        view = view * rng.uniform(0.9, 1.1) + rng.normal(0, sigma, view.shape)
        yield resaved(Image.fromarray(view.clip(0, 255).astype(np.uint8)), 90)


def disc(left, top, colour="white", side=40, across=14):
    picture = Image.new("RGB", (side, side), (30, 30, 30))
    ImageDraw.Draw(picture).ellipse((left, top, left + across, top + across), colour)
    return picture


def signed(pictures):
    return np.array([signature(picture) for picture in pictures])


def families(pictures):
    """Each picture's family, numbered in order of appearance."""
    signatures = signed(pictures)
    pairs = copy_pairs(signatures)
    graph = coo_array((np.ones(len(pairs)), pairs.T), (len(signatures),) * 2)
    return connected_components(graph, directed=False)[1].tolist()


PHOTOS = [photo(seed) for seed in range(12)]
PARTS = [disc(24, 24, "grey", 131, 79), photo(0, (131, 131))]
CHANGES = {
    "resaved": resaved,
    "halved": lambda picture: picture.resize((48, 48)),
    "large": lambda picture: resaved(picture.resize((1500, 1000))),
    "squeezed": lambda picture: picture.resize((150, 60)),
    "burnt out": lambda picture: ImageEnhance.Brightness(picture).enhance(1.5),
    "gamma": lambda picture: picture.point(lambda level: 255 * (level / 255) ** 0.7),
    "grey": lambda picture: picture.convert("L"),
    "cropped at a corner": lambda picture: cropped(picture, [0.05, 0.05, 0, 0]),
    "cropped all round": lambda picture: cropped(picture, [0.05] * 4),
} | {turn.name: lambda picture, turn=turn: picture.transpose(turn) for turn in Image.Transpose}


@pytest.mark.parametrize("change", CHANGES)
def test_a_copy_is_paired_with_its_original_alone(change):
    pairs = copy_pairs(signed([*PHOTOS, CHANGES[change](PHOTOS[3])]))
    assert pairs.tolist() == [[3, 12]]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.permutations(range(6)))
def test_combined_changes_are_found_in_any_order(seed, order):
    rng = np.random.default_rng(seed)
    pictures = [augmented(photo([seed, at // 2]), rng) for at in order]
    expected = sorted(sorted([order.index(at), order.index(at + 1)]) for at in (0, 2, 4))
    assert copy_pairs(signed(pictures)).tolist() == expected


@pytest.mark.parametrize("forms", [2, 20, 40])
def test_all_forms_of_a_picture_make_one_family(forms):
    rng = np.random.default_rng(0)
    pictures = [augmented(picture, rng) for picture in PHOTOS[:5] for _ in range(forms)]
    assert families(pictures) == np.repeat(range(5), forms).tolist()


def test_resaves_of_a_grainy_picture_are_not_taken_for_frames():
    [frame] = frames(photo(0, (128, 128)), 1, sigma=6)
    brighter = ImageEnhance.Brightness(frame).enhance
    forms = [resaved(brighter(0.8 + step / 20), 50 + 5 * step) for step in range(10)]
    assert families(forms) == [0] * 10


def test_copies_are_found_across_the_cells_of_the_index(monkeypatch):
    monkeypatch.setattr(neighbours, "_USUAL_CELL", 20)
    pictures = [photo(seed, (32, 32)) for seed in range(100)]
    copies = [picture.transpose(at % 7) for at, picture in enumerate(pictures)]
    assert families(pictures + copies) == [*range(100)] * 2


def test_adding_images_leaves_the_pairs_alone():
    rng = np.random.default_rng(0)
    signatures = signed(PHOTOS + [augmented(picture, rng) for picture in PHOTOS])
    more = np.vstack([signatures, signed(map(photo, range(20, 25)))])
    expected = [[at, at + 12] for at in range(12)]
    assert copy_pairs(signatures).tolist() == copy_pairs(more).tolist() == expected


@pytest.mark.parametrize("count", [10, 120])
@pytest.mark.parametrize("part", PARTS)
def test_frames_of_a_fixed_camera_are_not_copies(part, count):
    assert families(frames(part, count)) == [*range(count)]


@pytest.mark.parametrize("part", PARTS)
def test_nine_in_ten_frames_stay_apart_when_the_part_shifts(part):
    """Not all: a disc that shifts one way is the mirror image of one that shifts the other."""
    assert len(set(families(frames(part, 60, jitter=3)))) >= 54


def test_equal_crops_at_many_places_are_not_taken_for_frames():
    places = [(left, top) for left in (0, 2, 4) for top in (0, 4)]
    crops = [each.crop((x, y, x + 92, y + 92)) for each in PHOTOS for x, y in places]
    assert families(crops) == np.repeat(range(12), 6).tolist()


def test_a_mirrored_frame_is_a_copy_of_that_frame_alone():
    pictures = [*frames(photo(0, (128, 128)), 30, sigma=8)]
    mirrored = pictures[7].transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert families([*pictures, mirrored]) == [*range(30), 7]


def test_noise_is_not_copies():
    rng = np.random.default_rng(0)
    assert families(Image.fromarray(noise(rng)) for _ in range(200)) == [*range(200)]


def test_small_digits_are_not_copies():
    from sklearn.datasets import load_digits

    digits = (15 * load_digits().images[:500]).astype(np.uint8)
    assert families(map(Image.fromarray, digits)) == [*range(500)]


def test_a_shape_that_is_moved_or_recoloured_is_another_drawing():
    moved = [disc(left, 3) for left in range(5, 12)]
    mirrored = moved[0].transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert families([*moved, disc(5, 3, "red"), mirrored]) == [*range(8), 0]


def test_thousands_of_one_blank_image_take_one_pair_each():
    blanks = signed(Image.new("RGB", (20, 20), colour) for colour in ("white", "red", "black"))
    pairs = copy_pairs(np.repeat(blanks, [3000, 1, 1], axis=0))
    assert pairs.tolist() == [[0, at] for at in range(1, 3000)]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_no_pairs_still_have_two_columns(count):
    pairs = copy_pairs(signed(PHOTOS)[:count])
    assert (pairs.shape, pairs.dtype) == ((0, 2), np.int64)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from(["RGB", "L"]))
def test_any_size_has_a_signature_that_finds_its_exact_copy(width, height, mode):
    picture = PHOTOS[0].resize((width, height)).convert(mode)
    signatures = signed([picture, PHOTOS[1], picture.convert("RGB")])
    assert (signatures.shape, signatures.dtype) == ((3, SIGNATURE_BYTES), np.uint8)
    assert copy_pairs(signatures).tolist() == [[0, 2]]


@needs_shared
def test_the_shared_cases():
    pictures = {"near-copies": [], "small-defect": []}
    with tarfile.open(SHARED / "cases.tar.xz") as archive:
        for member in archive:
            for case in pictures:
                if member.isfile() and f"/{case}/" in member.name:
                    content = io.BytesIO(archive.extractfile(member).read())
                    pictures[case].append(Image.open(content))
    assert np.bincount(families(pictures["near-copies"])).tolist() == [4] * 120
    assert families(pictures["small-defect"]) == [*range(120)]


def test_signatures_mean_what_they_did_in_saved_runs():
    ramp = np.add.outer(np.arange(64) ** 2 // 40, 2 * np.arange(64)).astype(np.uint8)
    ramp[10:30, 20:25] = 255
    saved = np.load(Path(__file__).with_name("signature.npy"))
    assert np.abs(signature(Image.fromarray(ramp).convert("RGB")).astype(int) - saved).max() <= 1
