import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from neonate import InputError
from neonate.data.sources import images_in


def pack(*names):
    with zipfile.ZipFile("set.zip", "w") as file:
        for name in names:
            file.writestr(name, f"content of {name}")
    return Path("set.zip")


def patch_directory(path, offset, value):
    """Overwrite a field in the first member's entry in the archive's directory."""
    content = bytearray(path.read_bytes())
    start = content.index(b"PK\1\2") + offset
    content[start : start + len(value)] = value
    path.write_bytes(content)


def test_members_as_other_systems_name_them(listed):
    path = pack("s\\a\\1.png", "./s/XXb/2.png", "__MACOSX/s/a/._1.png", "/s/a/3.png")
    path.write_bytes(path.read_bytes().replace(b"XX", "é".encode()))  # UTF-8, without its flag.
    assert [row[:2] for row in listed(path)] == [("1.png", "a"), ("3.png", "a"), ("2.png", "éb")]
    assert list(Path().iterdir()) == [path]


def test_members_are_read_from_many_threads():
    names = [f"{number:03}.png" for number in range(200)]
    shown, files = zip(*images_in(pack(*names, "notes.txt")), strict=True)
    assert list(shown) == [f"set.zip/{name}" for name in names]
    with ThreadPoolExecutor(4) as pool:
        contents = list(pool.map(lambda file: file.read_bytes().decode(), files))
    assert contents == [f"content of {name}" for name in names]


def test_a_truncated_archive(listed):
    path = pack("a/1.png")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"set\.zip' is damaged"):
        listed(path)


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [(8, b"\1", "encrypted"), (10, b"\x09", "cannot be read in place")],
)
def test_an_archive_that_must_be_unpacked(listed, offset, value, message):
    patch_directory(pack("a/1.png"), offset, value)
    with pytest.raises(InputError, match=message):
        listed("set.zip")


@pytest.mark.parametrize(
    ("offset", "value", "message"), [(16, b"\0\0", "damaged"), (24, b"\0\0\0\xf0", "over 1 GiB")]
)
def test_a_bad_member_is_an_unreadable_file(listing, offset, value, message):
    patch_directory(pack("a/1.png", "b/2.png"), offset, value)
    bad, good = listing("set.zip").items
    assert good.source.read_bytes()
    with pytest.raises(OSError, match=message):
        bad.source.read_bytes()
