import numpy as np
import pytest
import torch

from neonate.pipeline.inputs import Inputs
from neonate.pipeline.settling import plan_job
from neonate.recipe.loading import load_recipe

CPU = torch.device("cpu")


def planned(lead, count=760, recipe=None, period=2, **settings):
    """Noise, in which one class is brighter by `lead`."""
    labels = np.arange(count) % period == 0
    noise = np.random.default_rng(0).integers(0, 12, (count, 16, 16, 3))
    images = (noise + lead * labels[:, None, None, None]).astype(np.uint8)
    recipe = recipe or load_recipe("default", {"size": 16, "data.copies": "exact"} | settings)
    return plan_job(recipe, Inputs((images, labels.astype(int).tolist())), CPU)


def test_a_run_from_weights_is_shorter_and_an_easy_one_shorter_still():
    usual, hard, easy = planned(0, hurry=False), planned(0), planned(100)
    assert usual.flops > 1.3 * hard.flops > 3 * easy.flops
    assert planned(100, recipe=easy.recipe).recipe == easy.recipe


@pytest.mark.parametrize("settings", [{"epochs": 5}, {"init": "none"}, {"count": 100}])
def test_only_a_run_of_free_length_on_many_images_is_hurried(settings):
    assert planned(0, **settings).flops == planned(0, hurry=False, **settings).flops


def test_a_rare_class_is_still_drawn_more_often():
    assert [planned(0, period=each).recipe.phases[0].focus for each in (2, 20)] == [0.5, 1]


def test_a_fold_takes_the_course_of_the_final_model():
    whole, fold = (planned(100, 640, **{"data.folds": 2} | x) for x in ({}, {"data.fold": 1}))
    assert whole.recipe.phases[0].schedule == fold.recipe.phases[0].schedule
    assert whole.recipe.phases[0].focus == fold.recipe.phases[0].focus == 0.5


def test_what_was_written_holds_in_a_hurry():
    settings = {"focus": 1, "optimizer.lr": 0.003, "schedule.stages": [{"blur": 1}]}
    (phase,) = planned(0, reset_norms=False, **settings).recipe.phases
    assert (phase.focus, phase.optimizer.lr, phase.reset_norms) == (1, 0.003, False)
    assert [stage.blur for stage in phase.schedule.stages] == [1]
