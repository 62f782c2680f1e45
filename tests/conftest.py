import os

import pytest
import torch
from helpers import QUICK, write_classes
from hypothesis import settings

import neonate

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["NEONATE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def seeded():
    """A module that a test makes has the same weights whichever tests ran before it."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """A data set with train and test folders. Tests must not change it."""
    root = tmp_path_factory.mktemp("data") / "colours"
    write_classes(root / "train", 12)
    write_classes(root / "test", 6, seed=1)
    return root


@pytest.fixture(scope="session")
def trained(colours, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "trained"
    return neonate.train(colours, epochs=12, out=out, settings=QUICK, device="cpu", quiet=True)
