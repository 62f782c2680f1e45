from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from neonate import InputError
from neonate.data.sources import list_data
from neonate.data.sources.text import decode_text
from neonate.recipe.schema import DataSettings


def test_rows_without_an_image_are_listed_and_never_taken_for_the_header(table):
    assert table("path,label\n,x\nscan.xyz,y\na.png,z\n") == [
        ("scan.xyz", "y", "train", ""),
        ("a.png", "z", "train", ""),
    ]
    assert list_data("data/labels.csv", DataSettings()).skipped[0].reason == "no path in row 2"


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
def test_tables_as_people_save_them(table, text, encoding):
    expected = [("a.png", "007"), ("b.png", "NA"), ("c.png", "crème")]
    assert [row[:2] for row in table(text, encoding)] == expected


@pytest.mark.parametrize("header", ["", "path,label,split,patient_id\n"])
def test_split_and_group_columns(table, header):
    assert table(f"{header}a.png,x,train,p1\nb.png,y,Valid,p2\n") == [
        ("a.png", "x", "train", "p1"),
        ("b.png", "y", "val", "p2"),
    ]


def test_paths_are_relative_to_the_table(touch):
    touch("labels.csv")
    Path("data/labels.csv").write_text("images/a.png,x\n")
    assert list_data("data/labels.csv", DataSettings()).items[0].source == Path("data/images/a.png")


def test_ambiguous_columns_need_a_choice(table):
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
def test_a_faulty_table_names_the_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), min_size=1))
@example("a.png,é\n")
@example("a.png,Ã©\n")
def test_valid_unicode_is_always_read_as_written(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decode_text(text.encode(encoding)) == text


@given(st.lists(st.sampled_from(["crème", "Größe", "año", "5 €", "œil", "Å"]), min_size=1))
def test_windows_1252_is_read(words):
    assert decode_text(",".join(words).encode("cp1252")) == ",".join(words)


@pytest.mark.parametrize("first", ["scan.xyz,target", "lost,cat", "17,bird", "lost,2"])
def test_a_table_without_a_header_keeps_its_first_row(write, listing, first):
    found = listing(write(f"{first}\nb.png,cat\nc.png,dog\n"))
    assert len(found.items) + len(found.skipped) == 3


@pytest.mark.parametrize("header", ["", "id,label\n", "Leaves\n\nnummer,art\n", ",label\n"])
@pytest.mark.parametrize(
    "ids", [("0001", "0002", "0010"), ("1", "2", "10"), ("1.0", "2.0", "10.0")]
)
def test_ids_find_their_images(touch, table, header, ids):
    touch("images/0001.png", "images/0002.JPG", "images/deep/0010.png")
    rows = table(
        header + "".join(f"{each},{label}\n" for each, label in zip(ids, "112", strict=True))
    )
    assert [row[:2] for row in rows] == [("0001.png", "1"), ("0002.JPG", "1"), ("0010.png", "2")]


def test_names_find_their_images_in_a_subfolder(touch, write, listing):
    touch("all/a/1.png", "all/b/1.png")
    items = listing(write("a/1.png,x\nb\\1.png,y\n")).items
    assert [each.source for each in items] == [Path("data/all/a/1.png"), Path("data/all/b/1.png")]


def test_a_missing_image_is_not_replaced_by_its_namesake(touch, write, listing):
    touch("1.png", "2.png", "masks/3.png")
    assert listing(write("1.png,x\n2.png,y\n3.png,y\n")).items[2].source == Path("data/3.png")


@pytest.mark.parametrize("other", ["images/1.jpg", "more/1.png"])
def test_an_id_that_fits_two_files_is_refused(touch, table, other):
    touch("images/1.png", "images/2.png", other)
    with pytest.raises(InputError, match="row 2: '1' fits several files"):
        table("id,label\n1,x\n2,y\n")


def test_an_image_may_have_many_rows(table):
    assert len(table("filename,class\n" + "a.png,x\nb.png,y\n" * 30)) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my pics/a 1.png 0\nb.png   1\n", [("a 1.png", "0", "train"), ("b.png", "1", "train")]),
        (
            "a.png big cat\nb.png old dog",
            [("a.png", "big cat", "train"), ("b.png", "old dog", "train")],
        ),
        ("a.png x train\nb.png y test\n", [("a.png", "x", "train"), ("b.png", "y", "test")]),
        ("label path\nx a 1.png\ny b.png\n", [("a 1.png", "x", "train"), ("b.png", "y", "train")]),
        ("train/a.png x\ntest/b.png y\n", [("a.png", "x", "train"), ("b.png", "y", "test")]),
    ],
)
def test_lists_with_spaces(table, text, expected):
    assert [row[:3] for row in table(text)] == expected


def grouped(groups):
    return "path,label,patient\n" + "".join(f"{n}.png,x,{each}\n" for n, each in enumerate(groups))


def test_groups_under_a_merged_cell_stay_together(table):
    assert [row[3] for row in table(grouped(["a", "", "", "b", "c", ""]))] == list("aaabcc")


@pytest.mark.parametrize(
    ("groups", "rows"),
    [(["a", "a", "", "b", ""], "4, 6"), (["", "a", "", "b"], "2, 4"), (["a", "b", "", "c"], "4")],
)
def test_other_blank_groups_are_refused(table, groups, rows):
    with pytest.raises(InputError, match=f"'patient' is blank in rows {rows},"):
        table(grouped(groups))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_with_a_title_numbers_and_merged_cells(touch, listed):
    touch("scans/001.png", "scans/002.png", "scans/003.png")
    rows = [["Survey"], [], ["ID", "Grade", "Patient"], [1, 2.0, 7], [2, None, None], [3, 10, 7]]
    book = workbook(Notes=[["grade", "count"], [2, 2], [10, 1]], Scans=rows)
    for cells in ("A1:C1", "B4:B5", "C4:C5"):
        book["Scans"].merge_cells(cells)
    book.save("data/labels.xlsx")
    assert listed() == [
        ("001.png", "2", "train", "7"),
        ("002.png", "2", "train", "7"),
        ("003.png", "10", "train", "7"),
    ]


def test_sheets_are_joined_if_they_agree(listed):
    first = [["file", "label"], ["a.png", "x"]]
    workbook(Train=first, Test=[["label", "file"], ["y", "b.png"]]).save("a.xlsx")
    assert listed("a.xlsx") == [("a.png", "x", "train", ""), ("b.png", "y", "test", "")]
    workbook(One=first, Two=[["file", "size"], ["a.png", 3]]).save("a.xlsx")
    with pytest.raises(InputError, match="sheets 'One', 'Two'"):
        listed("a.xlsx")


@pytest.mark.parametrize(
    ("name", "message"), [("a.xlsx", "as a workbook"), ("a.jsonl", "line 1"), ("a.pdf", "neither")]
)
def test_a_file_that_is_no_table(write, listed, name, message):
    with pytest.raises(InputError, match=message):
        listed(write("nonsense", name))


def test_tables_named_after_splits(touch, write, listing):
    touch("train_images/1.png", "train_images/2.png", "test_images/3.png", "val_images/4.png")
    write("id,label\n1,x\n2,y\n", "train.csv")
    write("label,id\ny,4\n", "val.csv")
    write("id,width\n3,64\n", "test.csv")
    write("id,label\n3,x\n", "sample_submission.csv")
    found = listing()
    assert [(each.label, each.split) for each in found.items] == [
        ("x", "train"),
        ("y", "train"),
        ("y", "val"),
    ]
    assert [each.reason for each in found.skipped] == ["no label in row 2"]


def test_several_tables_need_a_choice(touch, write, listed):
    touch("1.png")
    write("1.png,x\n", "old.csv")
    write("1.png,y\n", "new.csv")
    with pytest.raises(InputError, match=r"'new\.csv', 'old\.csv'\. Give one"):
        listed()


def test_class_folders_come_before_a_table(touch, write, listing):
    touch("a/1.png", "b/2.png")
    write("file_name,label\na/1.png,x\nb/2.png,y\n", "metadata.csv")
    assert listing().classes == ["a", "b"]
    assert listing(label_column="label").classes == ["x", "y"]
