from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neonate.files import read_csv, replacing, write_csv


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("'=+-@ \t\n,\"a1é", max_size=5))
def test_any_name_comes_back_from_a_table(name):
    write_csv(Path("a.csv"), ["name", "other"], [{"name": name}])
    assert read_csv(Path("a.csv"))[0]["name"] == name


def test_a_failed_write_keeps_the_old_file():
    Path("a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(Path("a")) as file:
        file.write(b"new")
        raise OSError("full")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
