import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import save, write_classes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neonate import InputError
from neonate.data.items import Item
from neonate.data.prepare import prepare, select
from neonate.data.splits import hold_out
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec

DATA = Path("data")


def prepared(seed=0, **options):
    settings = DataSettings(**options)
    return prepare(select(DATA, None, settings), ImageSpec(3, 16, 16), settings, seed)


def item(label, content, group=""):
    return Item("", Path(), label, group=group, hash=f"file {content}", pixel_hash=f"{content}")


def labels(images):
    return Counter(each.label for each in images.items)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 60), st.sampled_from(["", "", *"pqrstu"])),
        min_size=1,
    ),
    st.integers(0, 99),
)
def test_copies_and_groups_stay_on_one_side_and_no_class_is_lost(rows, seed):
    items = [item(*row) for row in rows]
    mask = hold_out(items, 0.3, seed)
    held, kept = (
        [each for each, out in zip(items, mask, strict=True) if out == side]
        for side in (True, False)
    )
    assert not {key for each in held for key in each.identities} & {
        key for each in kept for key in each.identities
    }
    assert {each.label for each in kept} == {each.label for each in items}


@given(st.lists(st.integers(2, 80), min_size=2, max_size=5), st.integers(0, 99))
def test_the_held_out_share_is_stratified(counts, seed):
    items = [
        item(str(label), (label, n)) for label, count in enumerate(counts) for n in range(count)
    ]
    held = Counter(
        each.label for each, out in zip(items, hold_out(items, 0.2, seed), strict=True) if out
    )
    assert [held[str(label)] for label in range(len(counts))] == [
        max(1, round(n / 5)) for n in counts
    ]


def test_the_seed_decides_the_split():
    write_classes(DATA, 10)
    first, again, other = (prepared(seed).evaluation.images.items for seed in (0, 0, 1))
    assert first == again != other


def test_per_class_leaves_the_evaluation_whole():
    write_classes(DATA, 10)
    few, whole = prepared(per_class=3), prepared()
    assert set(labels(few.train).values()) == {3}
    assert few.evaluation.images.items == whole.evaluation.images.items


def test_classes_match_by_name_across_splits():
    write_classes(DATA / "train", 3)
    write_classes(DATA / "val", 2, seed=1, names=["red", "violet"])
    write_classes(DATA / "test", 2, seed=2)
    data = prepared()
    assert data.evaluation.images.labels == ["red", "red"]
    assert data.evaluation.unknown_classes == ["violet"]
    assert prepared(classes=("red", "blue")).classes == ["blue", "red"]


def test_a_copy_of_a_training_image_is_left_out_unless_the_split_is_published():
    write_classes(DATA / "train", 3)
    write_classes(DATA / "test", 2, seed=1)
    save(DATA / "test/red/other-format.bmp", Image.open(DATA / "train/red/0.png"))
    evaluation = prepared().evaluation
    assert (len(evaluation.images), len(evaluation.seen)) == (6, 1)
    selection = select(DATA, None, DataSettings())
    official = replace(selection, listing=replace(selection.listing, published=True))
    evaluation = prepare(official, ImageSpec(3, 16, 16), DataSettings(), 0).evaluation
    assert (len(evaluation.images), len(evaluation.seen)) == (7, 1)


def test_a_group_on_both_sides_of_a_given_split_is_left_out():
    write_classes(DATA / "train", 2)
    write_classes(DATA / "test", 3, seed=1)
    assert {each.group for each in prepared(group_pattern=r"\d").evaluation.images.items} == {"2"}


def test_a_few_unreadable_images_are_skipped_but_many_are_refused():
    write_classes(DATA, 8)
    (DATA / "red/bad.jpg").write_text("<html>")
    assert [Path(each.path).name for each in prepared().evaluation.skipped] == ["bad.jpg"]
    (DATA / "red/gone.jpg").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"2 of 26 images are unreadable.*bad\.jpg"):
        prepared()


def test_refusals_name_their_cause():
    write_classes(DATA / "train", 12)
    write_classes(DATA / "test", 1, names="xy")
    with pytest.raises(InputError, match="No evaluation class"):
        prepared()
    shutil.rmtree(DATA / "test")
    (DATA / "train/grey").mkdir()
    (DATA / "train/grey/bad.png").touch()
    with pytest.raises(InputError, match="Class 'grey' is empty"):
        prepared()
    with pytest.raises(InputError, match="only one class"):
        prepared(classes=("red",))
