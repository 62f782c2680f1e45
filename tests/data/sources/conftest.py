from pathlib import Path

import pytest

from neonate.data.sources import list_data
from neonate.recipe.schema import DataSettings
from neonate.wording import as_command


@pytest.fixture(autouse=True)
def with_the_commands_messages():
    with as_command():
        yield


@pytest.fixture
def touch():
    """Make files under `data`. Each holds its own name."""

    def touch(*names):
        for name in names:
            Path("data", name).parent.mkdir(parents=True, exist_ok=True)
            Path("data", name).write_text(name, encoding="utf-8")

    return touch


@pytest.fixture
def listing():
    return lambda data="data", task="auto", **settings: list_data(
        data, DataSettings(**settings), task
    )


@pytest.fixture
def listed(listing):
    """The file name, label, split and group of each item."""

    def listed(*arguments, **settings):
        items = listing(*arguments, **settings).items
        return [(Path(item.path).name, item.label, item.split, item.group) for item in items]

    return listed


@pytest.fixture
def write():
    def write(text, name="labels.csv", encoding="utf-8"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_bytes(text.encode(encoding))
        return Path("data", name)

    return write


@pytest.fixture
def table(write, listed):
    return lambda text, encoding="utf-8", **settings: listed(
        write(text, encoding=encoding), **settings
    )
