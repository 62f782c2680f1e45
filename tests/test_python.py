from pathlib import Path

import datasets
import numpy as np
import pandas
import pytest
from helpers import QUICK
from PIL import Image

import neonate
from neonate import InputError
from neonate.data.sources import list_data
from neonate.recipe.schema import DataSettings
from neonate.wording import as_command, worded


@pytest.fixture
def examples(colours):
    paths = sorted(colours.glob("train/*/*.png"))
    return (
        paths,
        np.stack([Image.open(path) for path in paths]),
        [path.parent.name for path in paths],
    )


def listed(data, **settings):
    return list_data(data, DataSettings(**settings))


def hub(paths, labels, **more):
    rows = datasets.Dataset.from_dict({"img": list(map(str, paths)), "label": labels, **more})
    return rows.cast_column("img", datasets.Image()).class_encode_column("label")


def test_every_form_of_the_same_data_gives_the_same_run(examples):
    paths, images, labels = examples
    forms = [
        (images, labels),
        (paths, pandas.Series(labels, index=range(100, 136))),
        pandas.DataFrame({"file": paths, "label": labels}),
        pandas.DataFrame({"picture": list(images), "label": labels}),
        hub(paths, labels),
    ]
    runs = [neonate.train(*forms[0], epochs=6, settings=QUICK, device="cpu")]
    runs += [neonate.train(form, epochs=6, settings=QUICK, device="cpu") for form in forms[1:]]
    assert len({run.config["checksums"]["model.safetensors"] for run in runs}) == 1
    assert neonate.evaluate(runs[0], images, labels)["accuracy"] == runs[0].accuracy
    assert "Accuracy" in runs[0]._repr_html_()


def test_labels_in_memory_decide_the_task(examples):
    images = examples[1][:3]
    assert listed((images, [0.5, 1.5, 2.25])).task == "number"
    assert listed((images, [["a"], ["a", "b"], []])).task == "tags"
    assert listed((images, np.eye(3))).task == "classes"
    listing = listed((images, ["a", np.nan, "b"]))
    assert (listing.classes, len(listing.skipped)) == (["a", "b"], 1)
    with pytest.raises(InputError, match="3 images and 2 labels"):
        listed((images, [0, 1]))


def test_splits_and_groups_of_a_data_set_are_kept(examples):
    paths, _, labels = examples
    whole = hub(paths, labels, patient=[index // 2 for index in range(36)])
    listing = listed(datasets.DatasetDict(train=whole, validation=whole.select([3])))
    assert listing.classes == ["blue", "green", "red"]
    assert [(each.label, each.group) for each in listing.split("val")] == [("blue", "1")]


@pytest.mark.parametrize(
    ("command", "python"),
    [
        (
            "Give --out a new folder, or add --resume.",
            "Give `out` a new folder, or add resume=True.",
        ),
        ("As in --label-column=a --label-column='b c'.", "As in label_column=['a', 'b c']."),
        ("Add --task tags|number.", 'Add task="tags" or "number".'),
        ("Use --init none, or `neonate pretrain`.", 'Use init="none", or neonate.pretrain.'),
        ("Give --epochs 12. Add --set recall=0.", 'Give epochs=12. Add settings={"recall": 0}.'),
        (
            "The run's '--size/a --out.png': --label-column",
            "The run's '--size/a --out.png': `label_column`",
        ),
    ],
)
def test_flags_are_shown_as_arguments(command, python):
    assert worded(command) == python
    with as_command():
        assert worded(command) == command


def test_an_error_names_the_argument(colours):
    Path("file").touch()
    with pytest.raises(InputError, match="Give `out` a new folder") as error:
        neonate.train(colours, out="file")
    assert "--" not in str(error.value)
