import runpy

import pytest
from helpers import QUICK, ROOT

import neonate
from neonate.files import read_csv


@pytest.mark.parametrize("name", ["plain_loop.py", "own_module.py"])
def test_a_script_learns(name):
    assert runpy.run_path(ROOT / "examples" / name, run_name="__main__")["accuracy"] > 0.85


def test_the_custom_recipe_develops(colours):
    run = neonate.train(colours, recipe=ROOT / "examples/curriculum.toml", epochs=6, settings=QUICK)
    first, *_, last = read_csv(run / "metrics.csv")
    assert (first["size"], last["size"]) == ("32", "64")
    assert (set(first["growth"].split()), set(last["growth"].split())) == ({"0"}, {"1"})
