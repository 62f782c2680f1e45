import pytest
import torch

from neonate import InputError


def column(heading, cells):
    rows = [f'{index}.png,"{cell}"' for index, cell in enumerate(cells)]
    return "\n".join([f"path,{heading}", *rows] if heading else rows)


def labels(found):
    return [item.label for item in found.items]


@pytest.mark.parametrize(
    ("heading", "cells", "task"),
    [
        ("breed", ["golden retriever", "retriever", "pug"], "classes"),
        ("label", ["tench, Tinca tinca", "goldfish, Carassius auratus"], "classes"),
        ("severity", [0, 1, 2, 3, 4] * 9, "classes"),
        ("dose", [0.5, 1.0, 1.5] * 9, "classes"),
        ("label", range(100), "classes"),
        ("", range(100), "classes"),
        ("tags", ["cat", "dog"], "classes"),
        ("weight", [n / 7 for n in range(30)], "number"),
        ("label", ["1,5", "2,25", "3,125"], "number"),
        ("tags", ["cat", "cat dog"], "tags"),
        ("label", [0, 1, 2, 3, "0 2"], None),
        ("label", ["['cat']", "['cat', 'dog']"], "tags"),
        ("age", range(18, 90), None),
        ("age", [*range(18, 90), "n/a"], None),
        ("label", ["cat", "dog", "cat dog"], None),
        ("label", ["a|b", "b|c", "a|c"], None),
        ("tags", ["golden retriever", "pug"], None),
    ],
)
def test_the_task_is_inferred_only_without_doubt(write, listing, heading, cells, task):
    path = write(column(heading, cells))
    if task:
        assert listing(path).task == task
    else:
        with pytest.raises(InputError, match=r"--task classes\|tags\|number"):
            listing(path)
        assert labels(listing(path, "classes")) == list(map(str, cells))


@pytest.mark.parametrize("cell", ["b a", "b, a", "b;a;", "b|a", '[""b"", ""a""]', "['b' 'a']"])
def test_tags_in_a_cell(write, listing, cell):
    found = listing(write(column("tags", [cell, "b", ""])))
    assert (found.task, found.classes, labels(found)) == ("tags", ["a", "b"], ["a|b", "b", ""])


def test_a_row_for_each_tag(write, listing):
    assert labels(listing(write("1.png,b\n1.png,a\n2.png,a\n"), "tags")) == ["a|b", "a"]


def test_a_split_without_any_tag_is_unlabelled(write, listing):
    found = listing(write("path,tags,split\n1.png,a;b,train\n2.png,,train\n3.png,,test\n"))
    assert labels(found) == ["a|b", ""] and len(found.skipped) == 1


@pytest.mark.parametrize(("on", "off"), [("1", "0"), ("TRUE", "FALSE"), ("1.0", "0.0"), ("x", "")])
def test_columns_of_0_and_1(write, listing, on, off):
    text = f"path, a, b\n1.png,{on},{off}\n2.png,{off},{on}\n"
    found = listing(write(text))
    assert (found.task, labels(found)) == ("classes", ["a", "b"])
    assert listing(write(text), label_column=("a", "b")).task == "tags"
    assert labels(listing(write(text), "tags", label_column="b")) == ["", "b"]
    text += f"3.png,{off},{off}\n"
    with pytest.raises(InputError, match="--task"):
        listing(write(text))
    text += f"4.png,{on},{on}\n"
    assert labels(listing(write(text))) == ["a", "b", "", "a|b"]
    with pytest.raises(InputError, match="row 5 has a 1 under 'a', 'b'"):
        listing(write(text), "classes")


@pytest.mark.parametrize("cell", ["2", ""])
def test_a_cell_that_is_neither_0_nor_1(write, listing, cell):
    with pytest.raises(InputError, match=f"row 3: 'b' is '{cell}'"):
        listing(write(f"path,a,b\n1.png,1,0\n2.png,1,{cell}\n"), label_column=("a", "b"))


def test_a_stray_word_among_values_is_named(write, listing):
    with pytest.raises(InputError, match="row 4: 'b' is 'n/a'"):
        listing(write("path,a,b\n1.png,1,0\n2.png,0,1\n3.png,1,n/a\n"))
    with pytest.raises(InputError, match="row 5: 'n/a' is not a number"):
        listing(write(column("size", [1.5, 2.5, 3.7, "n/a"])))


def test_a_row_of_totals_is_skipped(write, listing):
    found = listing(write("path,a,b\n1.png,1,0\n2.png,1,0\n3.png,0,1\nTotal,2,1\n"))
    assert labels(found) == ["a", "a", "b"] and found.skipped[0].reason == "no path in row 5"


def test_labels_that_differ_only_in_case_are_mentioned(write, listing, capsys):
    assert listing(write(column("label", ["cat", "Cat"]))).classes == ["Cat", "cat"]
    assert "count as different labels" in capsys.readouterr().err


def test_several_candidates_show_how_to_choose(write, listing):
    with pytest.raises(InputError, match=r"column=grade.*--label-column=a --label-column=b"):
        listing(write("path,a,b,grade\n1.png,1,0,3\n"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "-2", "1e3", ".5"], [1.234, -2, 1000, 0.5]),
        (["1,234", "2,5", "1.000,5"], [1.234, 2.5, 1000.5]),
        (["1,234", "2.5"], [1234, 2.5]),
    ],
)
def test_numbers(write, listing, cells, values):
    found = listing(write(column("size", cells)), "number")
    assert (found.classes, list(map(float, labels(found)))) == ([], values)


@pytest.mark.parametrize("cell", ["nan", "inf", "1e999", "12 kg", "1_0", "1,234", "-"])
def test_what_is_not_one_finite_number_is_refused(write, listing, cell):
    with pytest.raises(InputError, match=f"row 3: '{cell}'"):
        listing(write(column("size", [1, cell])), "number")


def test_numbers_in_file_names(touch, listing):
    touch("31_a.png", "4.5_b.png")
    assert labels(listing(task="number", label_pattern="^[^_]+")) == ["31.0", "4.5"]
    with pytest.raises(InputError, match=r"31_a\.png': 'a' is not a number"):
        listing(task="number", label_pattern="_(.)")


@pytest.mark.parametrize(
    ("given", "task", "expected"),
    [
        ([0.5, 2.0], "number", ["0.5", "2.0"]),
        ([0.0, 1.0], "classes", ["0.0", "1.0"]),
        ([[1, 0, 1], [0, 0, 0]], "tags", ["0|2", ""]),
        ([[0.0, 1.0], [1.0, 0.0]], "classes", ["1", "0"]),
    ],
)
def test_a_datasets_labels(listing, given, task, expected):
    found = listing([(None, torch.tensor(label)) for label in given])
    assert (found.task, labels(found)) == (task, expected)
