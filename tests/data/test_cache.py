import os
from pathlib import Path

import numpy as np
import pytest
from helpers import noise, save, zero_a_block

from neonate import InputError
from neonate.data import cache, decoded_sets
from neonate.data.items import Item
from neonate.spec import ImageSpec


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.setenv("NEONATE_CACHE", os.path.abspath("cache"))


def entries():
    return list(Path("cache").glob("*/*.pixels"))


def decode_files(paths):
    return decoded_sets.decode_all(
        [Item(str(path), path, "a") for path in paths], ImageSpec(3, 16, 16)
    )


def write(count):
    rng = np.random.default_rng(0)
    return [save(Path(f"{index}.bmp"), noise(rng)) for index in range(count)]


def test_a_second_read_decodes_nothing_and_gives_the_same(monkeypatch):
    paths = write(40)
    cold = decode_files(paths).images
    monkeypatch.setattr(decoded_sets, "decode", None)
    warm = decode_files(paths).images
    assert isinstance(warm.pixels, np.memmap)
    assert warm.items == cold.items and np.array_equal(warm.pixels, cold.pixels)


def test_a_changed_file_is_noticed_though_its_size_and_date_are_not():
    paths = write(3)
    decode_files(paths)
    before = paths[1].stat()
    save(paths[1], np.full((24, 24, 3), 7, np.uint8))
    os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (decode_files(paths).images.read([1]) == 7).all()
    assert len(entries()) == 1


def test_a_damaged_entry_is_made_again():
    paths = write(3)
    expected = decode_files(paths).images.read([0, 1, 2])
    zero_a_block(*entries())
    assert np.array_equal(decode_files(paths).images.read([0, 1, 2]), expected)


def test_a_file_that_changes_while_it_is_decoded_poisons_nothing(monkeypatch):
    (path,), decode = write(1), decoded_sets.decode
    original = path.read_bytes()

    def overtaken(*arguments, **options):
        save(path, np.zeros((24, 24, 3), np.uint8))
        return decode(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(decoded_sets, "decode", overtaken)
        decode_files([path])
    path.write_bytes(original)
    assert decode_files([path]).images.read([0]).any()


def test_the_least_recently_used_entry_makes_room(monkeypatch):
    paths = write(60)
    decode_files(paths[:20])
    (first,) = entries()
    monkeypatch.setenv("NEONATE_CACHE_GB", str(2.8 * first.stat().st_size / 1e9))
    for start in (20, 40):
        decode_files(paths[start : start + 20])
    assert len(entries()) == 2 and not first.exists()
    assert len(decode_files(paths).images) == 60 and len(entries()) == 2


def test_a_home_that_cannot_be_written_still_decodes(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("NEONATE_CACHE", "file/cache")
    with pytest.raises(InputError, match="Set NEONATE_CACHE"):
        decode_files(write(2))
    monkeypatch.delenv("NEONATE_CACHE")
    monkeypatch.setattr(cache, "user_cache_path", lambda name: Path("file", name))
    assert len(decode_files(write(2)).images) == 2
