import tarfile
from collections import Counter

import pytest
from helpers import SHARED, needs_shared

pytestmark = needs_shared
SHAPES = ["cross", "disc", "square"]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with tarfile.open(SHARED / "cases.tar.xz") as file:
        file.extractall(folder, filter="data")
    return folder / "cases"


@pytest.mark.parametrize(
    ("case", "classes", "sizes"),
    [
        ("merged-groups/labels.csv", SHAPES, {"train": 90}),
        ("splits-inside-classes", SHAPES, {"train": 48, "test": 30}),
        ("wrapper-folder", SHAPES, {"train": 60}),
        ("zipped/shapes.zip", SHAPES, {"train": 60}),
        ("bare-ids/train.csv", SHAPES, {"train": 60}),
        ("spaced-list/list.txt", ["0", "1", "2"], {"train": 60}),
        ("metadata-csv", SHAPES, {"train": 45, "test": 45}),
        ("one-hot/_classes.csv", SHAPES, {"train": 60}),
        ("workbook/labels.xlsx", SHAPES, {"train": 60}),
        ("dicom", SHAPES, {"train": 72, "test": 72}),
        ("tags/labels.csv", ["cross", "disc", "empty", "square"], {"train": 180}),
    ],
)
def test_a_case_and_its_folder(cases, listing, case, classes, sizes):
    for data in (case, case.split("/")[0]):
        found = listing(cases / data)
        assert found.task == ("tags" if "tags" in case else "classes")
        assert (found.classes, found.skipped) == (classes, [])
        assert Counter(item.split for item in found.items) == sizes
        assert all(item.source.read_bytes() for item in found.items)


def test_merged_patients(cases, listing):
    groups = [item.group for item in listing(cases / "merged-groups").items]
    assert groups == [f"P{row // 6}" for row in range(90)]
