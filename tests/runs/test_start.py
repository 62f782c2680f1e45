import pytest
import torch
from helpers import shrunk

import neonate
from neonate.recipe.loading import differences, load_recipe
from neonate.recipe.schema import DataSettings
from neonate.runs.run import Run
from neonate.runs.start import NEWEST, SHIPPED

DEVELOPMENTAL = SHIPPED / NEWEST


@pytest.mark.parametrize(("version", "recipe"), [(1, "pretrain"), (2, "pretrain-worlds")])
def test_the_package_has_its_weights_and_the_recipe_that_made_them(version, recipe):
    folder = SHIPPED / f"developmental-{version}"
    assert sum(path.stat().st_size for path in folder.iterdir()) < 12e6
    made_by = load_recipe(folder / "recipe.toml")
    assert {phase.source for phase in made_by.phases} == {"scenes"}
    changes = differences(load_recipe(recipe), made_by.changed(data=DataSettings(), calibrate=True))
    assert all(builtin == "auto" for builtin, _ in changes.values())


def test_the_default_starts_from_them_whitening_and_all(colours):
    run = neonate.train(colours, epochs=1)
    stem = "backbone.stem.filters"
    assert run.summary["init"] == "developmental" and run.summary["init_hash"]
    assert torch.equal(run.weights()[stem], Run(DEVELOPMENTAL).weights()[stem])
    saved = load_recipe(run / "recipe.toml")
    assert saved.init == NEWEST and len(saved.phases[0].schedule.stages) == 1


def test_another_network_starts_from_nothing_and_cannot_take_them(colours):
    narrow = {"network.width": 0.125}
    assert neonate.train(colours, epochs=1, settings=narrow).summary["init"] == "none"
    with pytest.raises(neonate.InputError, match="do not fit"):
        neonate.train(colours, init="developmental", settings=narrow)


def test_a_recipe_that_names_no_network_takes_the_whole_shape_of_its_weights(colours):
    first = neonate.train(colours, recipe="speedrun", settings=shrunk("speedrun"))
    second = neonate.train(colours, init=first.folder, epochs=1)
    shapes = [{name: each.shape for name, each in run.weights().items()} for run in (first, second)]
    assert shapes[0].items() <= shapes[1].items()
