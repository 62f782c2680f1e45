"""The checks that every source must pass. A new source adds a layout here."""

import shutil
from pathlib import Path

import pytest

from neonate import InputError
from neonate.data.sources import list_other_data
from neonate.recipe.schema import DataSettings

# Each holds image a with label 2 and image b with label 10: the files, and what is given as DATA.
LAYOUTS = {
    "class folders": ({"2/a.png": "", "10/b.png": ""}, "data"),
    "split folders": ({"train/2/a.png": "", "train/10/b.png": ""}, "data"),
    "inner splits": ({"2/train/a.png": "", "10/train/b.png": ""}, "data"),
    "wrapper": ({"x/2/a.png": "", "x/10/b.png": "", "labels.npy": ""}, "data"),
    "file names": ({"2_a.png": "", "10_b.png": ""}, "data"),
    "table": ({"a.png": "", "b.png": "", "t.csv": "a.png,2\nb.png,10"}, "data/t.csv"),
    "ids": ({"x/a.png": "", "x/b.png": "", "t.txt": "id label\na 2\nb 10"}, "data"),
    "one-hot": (
        {
            "train/a.png": "",
            "train/b.png": "",
            "train/_classes.csv": "filename,10,2\na.png,0,1\nb.png,1,0",
        },
        "data",
    ),
    "json lines": (
        {
            "a.png": "",
            "b.png": "",
            "metadata.jsonl": '{"file": "a.png", "label": 2}\n{"label": 10, "file": "b.png"}',
        },
        "data",
    ),
}


@pytest.fixture(params=[*LAYOUTS, *(f"zipped {name}" for name in LAYOUTS), "dataset"])
def data(request, write):
    if request.param == "dataset":
        return [("a.png", 2), ("b.png", 10)], {}
    files, given = LAYOUTS[request.param.removeprefix("zipped ")]
    for name, text in files.items():
        write(text or name, name)
    if request.param.startswith("zipped"):
        given = shutil.make_archive("set", "zip", ".", "data")
    return given, {"label_pattern": r"^\d+"} if "file names" in request.param else {}


def content(item):
    return item.source() if callable(item.source) else item.source.read_bytes().decode()


@pytest.mark.parametrize("task", ["auto", "classes", "tags", "number"])
def test_each_image_has_its_label_for_each_task(data, listing, task):
    given, settings = data
    before = sorted(Path().rglob("*"))
    if task == "number" and Path("data/train/_classes.csv").exists():
        with pytest.raises(InputError, match="a number needs one"):
            listing(given, task, **settings)
        return
    found = listing(given, task, **settings)
    assert found.task == task.replace("auto", "classes")
    assert found.classes == ([] if task == "number" else ["2", "10"])
    assert {content(item)[-5]: float(item.label) for item in found.items} == {"a": 2, "b": 10}
    assert {item.split for item in found.items} == {"train"}
    paths = [item.path for item in found.items]
    assert len(set(paths)) == 2
    again = list_other_data(given, DataSettings(**settings), found.classes, found.task)
    assert [item.path for item in again.items] == paths
    assert sorted(Path().rglob("*")) == before


def test_an_option_is_never_ignored(data, listing):
    given, settings = data
    for option in ("label_column", "group_column", "group_pattern"):
        with pytest.raises(InputError, match=option.replace("_", "-")):
            listing(given, **settings, **{option: "absent"})
