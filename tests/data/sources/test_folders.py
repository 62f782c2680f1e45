import shutil
import unicodedata
from pathlib import Path

import pytest

from neonate import InputError


def test_folders_as_people_keep_them(touch, listed):
    decomposed = unicodedata.normalize("NFD", "café au lait")
    touch("猫/deep/er/A.JPG", f"{decomposed}/b.Png", "猫/._A.JPG", "猫/Thumbs.db", "猫/notes.txt")
    touch("__MACOSX/猫/c.jpg", ".git/d.jpg", "猫/.ipynb_checkpoints/e.jpg", "../elsewhere/f.webp")
    Path("data/linked").symlink_to(Path("elsewhere").resolve())
    Path("data/猫/circle").symlink_to(Path("data").resolve())
    assert [row[:2] for row in listed()] == [
        ("b.Png", "café au lait"),
        ("f.webp", "linked"),
        ("A.JPG", "猫"),
    ]


@pytest.mark.parametrize("name", ["val", "Valid", "validation"])
def test_split_folders(touch, listed, name):
    touch("Train/a/1.png", f"{name}/a/2.png", "test/a/3.png")
    assert sorted(row[::2] for row in listed()) == [
        ("1.png", "train"),
        ("2.png", "val"),
        ("3.png", "test"),
    ]


def test_a_class_may_be_called_train(touch, listed):
    touch("train/1.png", "bus/2.png")
    assert [row[1:3] for row in listed()] == [("bus", "train"), ("train", "train")]


def test_an_ambiguous_layout_is_refused(touch, listed):
    touch("train/steam/1.png", "bus/2.png")
    with pytest.raises(InputError, match="'train' looks like a split but 'bus' like classes"):
        listed()


def test_splits_with_other_names_are_not_taken_for_classes(touch, listed):
    touch("seg_train/cat/1.png", "seg_test/cat/2.png")
    with pytest.raises(InputError, match="look like splits"):
        listed()


def test_an_option_that_would_be_ignored_is_refused(touch, listed):
    touch("cat/1.png")
    with pytest.raises(InputError, match="for a table"):
        listed(group_column="patient")


def test_labels_and_groups_from_names(touch, listed):
    touch("cat_p1_0.jpg", "dog_p2_0.jpg")
    with pytest.raises(InputError, match="--label-pattern"):
        listed()
    assert listed(label_pattern="^([a-z]+)_", group_pattern=r"p\d+") == [
        ("cat_p1_0.jpg", "cat", "train", "p1"),
        ("dog_p2_0.jpg", "dog", "train", "p2"),
    ]
    with pytest.raises(InputError, match=r"does not match .*dog_p2"):
        listed(label_pattern="cat")


def test_splits_inside_classes_of_which_some_lack_one(touch, listed):
    touch("a/train/1.png", "a/test/2.png", "a/unsorted/3.png", "b/Train/4.png", "c/5.png")
    touch("d/6.png", "d/val/7.png")
    assert sorted(row[:3] for row in listed()) == [
        ("1.png", "a", "train"),
        ("2.png", "a", "test"),
        ("4.png", "b", "train"),
        ("5.png", "c", "train"),
        ("6.png", "d", "train"),
        ("7.png", "d", "val"),
    ]


def test_a_subclass_called_train_is_no_split(touch, listed):
    touch("vehicle/train/1.png", "vehicle/bus/2.png", "animal/cat/3.png")
    assert [row[1:3] for row in listed()] == [("animal", "train"), *[("vehicle", "train")] * 2]


@pytest.mark.parametrize(
    ("train", "test"),
    [("x/y/z/train", "x/y/z/test"), ("train/train", "test/test"), ("x/train/images", "x/test")],
)
def test_wrappers_are_passed_through(touch, listed, train, test):
    touch(f"{train}/a/1.png", f"{train}/b/2.png", f"{test}/a/deep/3.png", "README.txt", "LICENSE")
    assert sorted(row[:3] for row in listed()) == [
        ("1.png", "a", "train"),
        ("2.png", "b", "train"),
        ("3.png", "a", "test"),
    ]


def test_what_lies_beside_a_wrapper_is_not_data(touch, write, listing):
    touch(*(f"set/{name}/{n}.png" for name in "ab" for n in range(3)), "logo.png", "docs/a.pdf")
    write("0 a\n1 b\n", "classes.txt")
    assert listing().classes == ["a", "b"]


def test_one_class_is_not_a_wrapper(touch, listing):
    touch("wrapper/cat/1.png")
    assert listing().classes == ["cat"]


def test_numbers_sort_as_numbers(touch, listing):
    touch("10/1.png", "2/1.png", "-1/1.png")
    assert listing().classes == ["-1", "2", "10"]
    touch("x/1.png")
    assert listing().classes == ["-1", "10", "2", "x"]


def test_arrays_are_images_unless_they_lie_among_pictures(touch, listed):
    touch("a/1.npy", "b/2.npy", "labels.npy", "preview.png")
    assert [row[0] for row in listed()] == ["1.npy", "2.npy"]
    touch("a/1.png", "b/2.png")
    assert [row[0] for row in listed()] == ["1.png", "2.png"]
    assert len(listed(label_pattern="^.")) == 3


@pytest.mark.parametrize("zipped", [False, True])
def test_dicom_files_need_no_extension(touch, write, listed, zipped):
    touch("a/1.dcm", "a/notes")
    for name in ("a/IM0001", "b/1.2.840.17", "b/DICOMDIR"):
        write("\0" * 128 + "DICM...", name)
    data = shutil.make_archive("scans", "zip", "data") if zipped else "data"
    assert [row[0] for row in listed(data)] == ["1.dcm", "IM0001", "1.2.840.17"]
