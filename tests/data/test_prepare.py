import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, photo, save, write_classes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import neonate
from neonate import InputError
from neonate.data.items import Item
from neonate.data.prepare import prepare
from neonate.data.selection import select
from neonate.data.splits import hold_out
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec

DATA = Path("data")


def prepared(seed=0, **options):
    settings = DataSettings(**options)
    return prepare(select(DATA, None, settings), ImageSpec(3, 16, 16), settings, seed)


def item(label, content, group=""):
    return Item("", Path(), label, group=group, hash=f"file {content}", pixel_hash=f"{content}")


def held_out(items, share, seed):
    return hold_out(items, [each.label for each in items], share, seed)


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
    mask = held_out(items, 0.3, seed)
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
        each.label for each, out in zip(items, held_out(items, 0.2, seed), strict=True) if out
    )
    assert [held[str(label)] for label in range(len(counts))] == [
        max(1, round(n / 5)) for n in counts
    ]


@given(st.lists(st.integers(1, 60), min_size=2, max_size=6), st.integers(0, 99))
def test_uneven_groups_never_take_most_of_the_images(sizes, seed):
    items = [
        item("a", (group, n), str(group)) for group, size in enumerate(sizes) for n in range(size)
    ]
    assert held_out(items, 0.2, seed).mean() <= 0.5


@given(st.integers(5, 80), st.integers(1, 10), st.integers(0, 99))
def test_a_new_class_moves_no_image_and_new_images_move_few(count, added, seed):
    old = [item(label, (label, n)) for label in "bc" for n in range(count)]
    before = held_out(old, 0.2, seed)
    for label, most_moved in (("a", 0), ("b", added)):
        new = [item(label, ("new", n)) for n in range(added)]
        assert (held_out(new + old, 0.2, seed)[added:] != before).sum() <= most_moved


def forms_of(picture):
    return [picture, picture.resize((60, 70)), picture.transpose(Image.Transpose.ROTATE_90)]


def test_near_copies_stay_on_one_side_and_out_of_a_given_split():
    for number in range(20):
        for form, picture in enumerate(forms_of(photo(number))):
            save(DATA / "train" / "ab"[number % 2] / f"{number}-{form}.jpg", picture)
    data = prepared()
    kept, held = (
        {Path(each.path).stem.split("-")[0] for each in images.items}
        for images in (data.train, data.evaluation.images)
    )
    assert (len(kept), len(held), kept & held) == (16, 4, set())
    save(DATA / "test/a/new.jpg", photo(99))
    save(DATA / "test/a/large.jpg", photo(0).resize((1600, 1500)))
    evaluation = prepared().evaluation
    assert [Path(each.path).stem for each in evaluation.images.items] == ["new"]
    assert evaluation.seen == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_picture_with_two_labels_is_named_and_never_scored(seed):
    write_classes(DATA, 4)
    shutil.copy(DATA / "red/0.png", DATA / "blue/twin.png")
    evaluation = prepared(seed, holdout=0.5).evaluation
    (forms,) = evaluation.conflicts
    assert {each.label for each in forms} == {"red", "blue"}
    assert forms[0].hash not in {each.hash for each in evaluation.images.items}


def test_held_out_images_do_not_set_the_scale():
    rng = np.random.default_rng(0)
    for index in range(20):
        path = DATA / "ab"[index % 2] / f"{index}.png"
        save(path, rng.integers(100 - index, 1000 + 50 * index, (64, 64), np.uint16))
    for seed in range(6):
        data = prepared(seed, holdout=0.5)
        brightest = max(np.max(Image.open(each.path)) for each in data.train.items)
        assert 0.99 * brightest <= data.spec.levels["integer"][1] <= brightest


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
    assert (len(evaluation.images), evaluation.seen) == (6, 1)
    selection = select(DATA, None, DataSettings())
    official = replace(selection, listing=replace(selection.listing, published=True))
    evaluation = prepare(official, ImageSpec(3, 16, 16), DataSettings(), 0).evaluation
    assert (len(evaluation.images), evaluation.seen) == (7, 1)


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


def test_values_that_belong_to_patients_can_be_held_out():
    paths = sorted(write_classes(DATA, 12).rglob("*.png"))
    rows = [f"{path},{20.5 + index // 4},p{index // 4}" for index, path in enumerate(paths)]
    Path("ages.csv").write_text("\n".join(["path,age,patient", *rows]))
    selection = select("ages.csv", None, DataSettings(), "number")
    assert len(prepare(selection, ImageSpec(3, 16, 16), DataSettings(), 0).evaluation.images) == 8


def test_new_images_of_a_group_that_was_learned_are_never_scored(trained, colours):
    write_classes(DATA, 2, seed=6)
    rows = [f"{path},{path.parent.name},p{path.stem}" for path in DATA.rglob("*.png")]
    Path("new.csv").write_text(
        "\n".join(["path,label,patient", f"{colours}/train/red/5.png,red,p0", *rows])
    )
    assert neonate.evaluate(trained, "new.csv")["eval_images"] == 3


def test_a_starting_runs_group_pattern_is_kept():
    first = neonate.train(write_classes(DATA, 5), group_pattern=r"\d", epochs=1, settings=QUICK)
    second = neonate.train(DATA, init=first, epochs=1, eval=write_classes(Path("new"), 6, seed=8))
    assert second.summary["eval_images"] == 3
