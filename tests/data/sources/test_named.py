from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torchvision
from helpers import write_classes

from neonate import InputError


def test_named_sets_that_need_no_download(listed):
    assert len(listed("digits")) == 1797
    assert len({row[1] for row in listed("shapes")}) == 9


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("NEONATE_CACHE", str(tmp_path / "cache"))


def test_a_downloaded_set_keeps_its_official_split(monkeypatch, listing):
    def cifar(root, train, download):
        count = 4 if train else 2
        return SimpleNamespace(
            data=np.zeros((count, 32, 32, 3)), targets=[0, 1] * (count // 2), classes="ab"
        )

    def imagenette(root, size, download):
        write_classes(root / "imagenette2-160/train", 2)
        write_classes(root / "imagenette2-160/val", 1)

    monkeypatch.setattr(torchvision.datasets, "CIFAR10", cifar)
    monkeypatch.setattr(torchvision.datasets, "Imagenette", imagenette)
    for name, sizes in {
        "cifar10": {"train": 4, "test": 2},
        "imagenette": {"train": 6, "val": 3},
    }.items():
        found = listing(name)
        assert found.published and Counter(item.split for item in found.items) == sizes


def test_a_broken_download_is_never_taken_for_whole(monkeypatch, listing):
    calls = []

    def eurosat(root, download):
        calls.append(root)
        if not (root / "eurosat/2750").exists():  # This is all that torchvision checks.
            write_classes(root / "eurosat/2750", 1 if len(calls) == 1 else 2)
        if len(calls) == 1:
            raise OSError("No space left on device")

    monkeypatch.setattr(torchvision.datasets, "EuroSAT", eurosat)
    with pytest.raises(InputError, match=r"Could not download eurosat.*No space"):
        listing("eurosat")
    items = listing("eurosat").items
    assert len(items) == 6 and listing("eurosat").items == items and len(calls) == 2
    file = items[0].source
    whole = file.read_bytes()
    for damage in (file.unlink, lambda: file.write_bytes(bytes(len(whole)))):
        damage()
        assert listing("eurosat").items == items and file.read_bytes() == whole
