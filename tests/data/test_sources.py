import shutil
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torchvision
from helpers import write_classes

from neonate import InputError
from neonate.data.sources import list_data, list_other_data
from neonate.recipe.schema import DataSettings


def touch(*names):
    for name in names:
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).touch()


def listed(data="data", **settings):
    items = list_data(data, DataSettings(**settings)).items
    return [(Path(item.path).name, item.label, item.split, item.group) for item in items]


def table(text, encoding="utf-8", **settings):
    Path("labels.csv").write_bytes(text.encode(encoding))
    return listed("labels.csv", **settings)


def test_folders_as_people_keep_them():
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
def test_split_folders(name):
    touch("Train/a/1.png", f"{name}/a/2.png", "test/a/3.png")
    assert sorted(row[::2] for row in listed()) == [
        ("1.png", "train"),
        ("2.png", "val"),
        ("3.png", "test"),
    ]


def test_a_class_may_be_called_train():
    touch("train/1.png", "bus/2.png")
    assert [row[1:3] for row in listed()] == [("bus", "train"), ("train", "train")]


def test_an_ambiguous_layout_is_refused():
    touch("train/steam/1.png", "bus/2.png")
    with pytest.raises(InputError, match="'train' looks like a split but 'bus' like classes"):
        listed()


def test_splits_with_other_names_are_not_taken_for_classes():
    touch("seg_train/cat/1.png", "seg_test/cat/2.png")
    with pytest.raises(InputError, match="look like splits"):
        listed()


def test_an_option_that_would_be_ignored_is_refused():
    touch("cat/1.png")
    with pytest.raises(InputError, match="for a table"):
        listed(group_column="patient")


def test_evaluation_data_may_be_laid_out_otherwise():
    touch("cat/dog_1.png", "dog/2.png")
    settings = DataSettings(label_pattern="^([a-z]+)_", group_column="patient")
    assert [each.label for each in list_other_data("data", settings, ["cat"]).items] == [
        "cat",
        "dog",
    ]


def test_rows_without_an_image_are_listed_and_never_taken_for_the_header():
    assert table("path,label\n,x\nscan.dcm,y\na.png,z\n") == [
        ("scan.dcm", "y", "train", ""),
        ("a.png", "z", "train", ""),
    ]
    assert list_data("labels.csv", DataSettings()).skipped[0].reason == "no path in row 2"


def test_labels_and_groups_from_names():
    touch("cat_p1_0.jpg", "dog_p2_0.jpg")
    with pytest.raises(InputError, match="--label-pattern"):
        listed()
    assert listed(label_pattern="^([a-z]+)_", group_pattern=r"p\d+") == [
        ("cat_p1_0.jpg", "cat", "train", "p1"),
        ("dog_p2_0.jpg", "dog", "train", "p2"),
    ]
    with pytest.raises(InputError, match=r"does not match .*dog_p2"):
        listed(label_pattern="cat")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,label\na.png,007\nb.png,NA\nc.png,crème\n", "utf-8"),
        ("a.png,007\nb.png,NA\nc.png,crème", "utf-8-sig"),
        ("File Name;Class\r\na.png;007\r\nb.png;NA\r\nc.png;crème\r\n;\r\n", "cp1252"),
        ("label\tpath\r\n007\ta.png\r\nNA\tb.png\r\ncrème\tc.png\r\n", "utf-16"),
        ('My labels\n\npath, label\nimgs\\a.png, "007"\n\nb.png , NA\nc.png,crème\n', "utf-8"),
        ("sep=;\n;bild;art\n;a.png;007\n;b.png;NA\n;c.png;crème\n", "utf-8"),
        (",path,label,notes\r0,a.png,007,x\r1,b.png,NA,\r2,c.png,crème,y\r", "utf-8"),
    ],
)
def test_tables_as_people_save_them(text, encoding):
    expected = [("a.png", "007"), ("b.png", "NA"), ("c.png", "crème")]
    assert [row[:2] for row in table(text, encoding)] == expected


@pytest.mark.parametrize("header", ["", "path,label,split,patient_id\n"])
def test_split_and_group_columns(header):
    assert table(f"{header}a.png,x,train,p1\nb.png,y,Valid,p2\n") == [
        ("a.png", "x", "train", "p1"),
        ("b.png", "y", "val", "p2"),
    ]


def test_paths_are_relative_to_the_table():
    touch("labels.csv")
    Path("data/labels.csv").write_text("images/a.png,x\n")
    assert list_data("data/labels.csv", DataSettings()).items[0].source == Path("data/images/a.png")


def test_ambiguous_columns_need_a_choice():
    text = "path,species,colour\na.png,cat,black\n"
    with pytest.raises(InputError, match=r"'species', 'colour'.*--label-column"):
        table(text)
    assert (
        table(text, label_column="Colour")[0][1] == table(text, label_column="3")[0][1] == "black"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.png,x\na.png,y\n", "row 3.*both 'x' and 'y'"),
        ("path,label,split\na.png,x,trian\n", "row 2: the split is 'trian'"),
        ("path,label\na.png,cat, black\n", "row 2 has more cells"),
        ("path,label,notes\na.png,,dark\n", "column 'label' has no labels"),
        ('path,label,notes\na.png,x,"dark\nb.png,y,\n', "row 2 opens a quote"),
        ("path,label,phase\na.png,x,train\nb.png,x,test\nc.png,x,later\n", "split is 'later'"),
        ("id,label\n17,x\n", "no row with an image's file name"),
    ],
)
def test_a_faulty_table_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_named_sets_that_need_no_download():
    assert len(listed("digits")) == 1797
    assert len({row[1] for row in listed("shapes")}) == 9


def test_a_downloaded_set_keeps_its_official_split(monkeypatch):
    def cifar(root, train, download):
        count = 4 if train else 2
        return SimpleNamespace(
            data=np.zeros((count, 32, 32, 3)), targets=[0, 1] * (count // 2), classes="ab"
        )

    def imagenette(root, size, download):
        shutil.copytree(write_classes(Path("made/train"), 1).parent, root / "imagenette2-160")

    monkeypatch.setattr(torchvision.datasets, "CIFAR10", cifar)
    monkeypatch.setattr(torchvision.datasets, "Imagenette", imagenette)
    listing = list_data("cifar10", DataSettings())
    assert listing.published and (len(listing.split("train")), len(listing.split("test"))) == (4, 2)
    assert list_data("imagenette", DataSettings()).classes == ["blue", "green", "red"]
