import runpy

import pytest
from helpers import QUICK, ROOT

import neonate
from neonate.files import read_csv


@pytest.mark.parametrize("name", ["plain_loop.py", "own_module.py", "gratings.py"])
def test_a_script_learns(name):
    assert runpy.run_path(ROOT / "examples" / name, run_name="__main__")["accuracy"] > 0.85


def test_the_fovea_widens_and_its_control_does_not():
    study = runpy.run_path(str(ROOT / "examples/fovea.py"), run_name="__main__")["study"]
    shuffled, widening = (
        [float(row["own_radius"]) for row in read_csv(arm.runs[0] / "metrics.csv")]
        for arm in study.arms
    )
    assert widening == sorted(widening) and widening[0] < 1 < widening[-1]
    assert shuffled != sorted(shuffled)


def test_the_custom_recipe_develops(colours):
    run = neonate.train(colours, recipe=ROOT / "examples/curriculum.toml", epochs=6, settings=QUICK)
    first, *_, last = read_csv(run / "metrics.csv")
    assert (first["size"], last["size"]) == ("32", "64")
    assert (set(first["growth"].split()), set(last["growth"].split())) == ({"0"}, {"1"})
