import pytest

from neonate import InputError
from neonate.data.sources import list_other_data
from neonate.recipe.schema import DataSettings


def test_evaluation_data_may_be_laid_out_otherwise(touch):
    touch("cat/dog_1.png", "dog/2.png")
    settings = DataSettings(label_pattern="^([a-z]+)_", group_column="patient")
    assert [each.label for each in list_other_data("data", settings, ["cat"]).items] == [
        "cat",
        "dog",
    ]


def test_a_group_pattern_that_misses_one_file_names_it(touch):
    touch("cat/p1_0.png", "dog/odd.png")
    with pytest.raises(InputError, match=r"does not match .*odd\.png"):
        list_other_data("data", DataSettings(group_pattern=r"p\d+"), ["cat"], "classes")


def test_groups_are_kept_when_the_label_option_is_dropped(write):
    path = write("path,class,case\na.png,cat,c1\nb.png,dog,c2\n")
    settings = DataSettings(label_column="species", group_column="case", group_pattern=r"p\d")
    items = list_other_data(path, settings, ["cat"], "classes").items
    assert [(each.label, each.group) for each in items] == [("cat", "c1"), ("dog", "c2")]


@pytest.mark.parametrize(
    ("row", "message"), [("b.png,old,1,c2", "'old' is not a number"), ("b.png,4,1,", "rows 3")]
)
def test_a_fault_is_not_escaped_by_dropping_an_option(write, row, message):
    path = write(f"path,age,label,case\na.png,3,0,c1\n{row}\nc.png,5,0,c1\n")
    with pytest.raises(InputError, match=message):
        list_other_data(path, DataSettings(label_column="age", group_column="case"), [], "number")


def test_a_known_class_is_not_a_wrapper(touch):
    touch("cat/day/1.png", "cat/night/2.png")
    assert list_other_data("data", DataSettings(), ["cat", "dog"], "classes").classes == ["cat"]


def test_a_known_tag_keeps_its_space(write):
    path = write("path,tags\na.png,leaf rust\n")
    listing = list_other_data(path, DataSettings(), ["leaf rust", "miner"], "tags")
    assert listing.classes == ["leaf rust"]
