import os
from pathlib import Path

import numpy as np
from helpers import noise, save

from neonate.data import cache
from neonate.data.items import Item
from neonate.spec import ImageSpec


def decode_files(paths):
    return cache.decode_all([Item(str(path), path, "a") for path in paths], ImageSpec(3, 16, 16))


def write(count):
    rng = np.random.default_rng(0)
    return [save(Path(f"{index}.bmp"), noise(rng)) for index in range(count)]


def test_a_second_read_decodes_nothing_and_gives_the_same(monkeypatch):
    paths = write(40)
    cold = decode_files(paths).images
    monkeypatch.setattr(cache, "decode", None)
    warm = decode_files(paths).images
    assert isinstance(warm.pixels, np.memmap)
    assert warm.items == cold.items and np.array_equal(warm.pixels, cold.pixels)


def test_a_changed_file_is_noticed_though_its_size_and_date_are_not():
    paths = write(3)
    decode_files(paths)
    entries, before = len(list(cache.cache_folder().glob("*/*.pixels"))), paths[1].stat()
    save(paths[1], np.full((24, 24, 3), 7, np.uint8))
    os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (decode_files(paths).images.read([1]) == 7).all()
    assert len(list(cache.cache_folder().glob("*/*.pixels"))) == entries


def test_a_damaged_entry_is_made_again():
    paths = write(3)
    expected = decode_files(paths).images.read([0, 1, 2])
    max(cache.cache_folder().glob("*/*.pixels"), key=os.path.getmtime).write_bytes(b"")
    assert np.array_equal(decode_files(paths).images.read([0, 1, 2]), expected)
