import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate import InputError
from neonate.recipe.defaults import Weights, settle_phase
from neonate.recipe.loading import as_toml, builtin_names, differences, load_recipe, parse_settings
from neonate.spec import Size
from neonate.studies.arms import parse_arm


@pytest.mark.parametrize("name", builtin_names())
def test_a_recipe_survives_being_saved(name):
    Path("saved.toml").write_text(as_toml(load_recipe(name)))
    assert load_recipe("saved.toml") == load_recipe(name)
    assert neonate.recipes()[name]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("epocs=3", "no setting 'epocs'. Did you mean 'epochs'?"),
        ("lr=0.1", "Did you mean 'optimizer.lr'?"),
        ("optimizer.momentun=0.1", "Did you mean 'optimizer.momentum'?"),
        ("schedule.stages.0.saturaton=1", "Did you mean 'schedule.stages.saturation'?"),
        ("optimizer.name=sdg", "Did you mean 'sgd'?"),
        ("schedule.off=[sizes]", "Did you mean 'size'?"),
        ("epochs=-1", "'epochs' cannot be -1. Expected: greater than or equal to 0 or 'auto'"),
        ("optimizer.lr=nan", "'optimizer.lr' cannot be nan"),
        ("schedule.stages.0.contrast=2", "contrast must be between 0 and 1, not 2"),
        ("schedule.stages.9.contrast=1", "does not exist"),
        ("schedule.stages=[{grown=0}]", "the last stage must have grown = 1"),
        ("data.label_pattern=(", "not a regular expression"),
        ("epochs", "Write it as KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_recipe("default", parse_settings([setting]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "speedrn"}, "Did you mean 'speedrun'?"),
        ({"model": "resnet188"}, "Did you mean 'resnet18'?"),
        ({"init": "imagnet"}, "Did you mean 'imagenet'?"),
        ({"init": "imagenet", "model": "fast"}, "has no ImageNet weights"),
        ({"device": "tpu"}, "Device 'tpu' is not available"),
        ({"recipe": "jaiswal-growing", "size": 8}, "cannot take 8 px"),
        ({"recipe": "jaiswal-growing", "model": "vgg11"}, "no layers that can grow"),
        ({"settings": {"schedule.stages.2.frozen": 9}}, "has only"),
        ({"recipe": "pretrain"}, "neonate.pretrain"),
    ],
)
def test_an_impossible_run_is_refused_before_any_work(colours, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        neonate.train(colours, **options)
    assert not Path("runs").exists()


def test_extending_changes_only_what_is_named():
    Path("mine.toml").write_text('\ufeffextends = "speedrun"\r\noptimizer.lr = 0.5\r\n', "utf-8")
    assert list(differences(load_recipe("speedrun"), load_recipe("mine.toml"))) == ["optimizer.lr"]


def test_new_phases_inherit_the_shared_settings():
    Path("mine.toml").write_text('extends = "speedrun"\n[[phases]]\nepochs = 1\n')
    assert list(differences(load_recipe("speedrun"), load_recipe("mine.toml"))) == ["epochs"]


def test_a_recipe_cannot_extend_itself():
    Path("mine.toml").write_text('extends = "mine.toml"')
    with pytest.raises(InputError, match="extends itself"):
        load_recipe("mine.toml")


def test_a_setting_reaches_every_phase_or_the_one_named():
    recipe = load_recipe("dpt", {"epochs": 2, "phases.1.epochs": 7})
    assert [phase.epochs for phase in recipe.phases] == [2, 7, 2]


def test_an_arm_may_hold_lists_and_tables():
    text = "default,schedule.off=[size,blur],schedule.stages=[{length=2,blur=1}],epochs=3"
    (phase,) = parse_arm(text, {"epochs": 9}).phases
    assert (phase.epochs, phase.schedule.off, phase.schedule.stages[0].blur) == (
        3,
        ("size", "blur"),
        1,
    )


@given(st.integers(8, 100_000))
def test_defaults_give_a_workable_run_for_any_amount_of_data(images):
    phase = settle_phase(
        load_recipe("default").phases[0], "fast", Weights(), images, Size(80, 80), "none"
    )
    assert 2 <= phase.batch_size <= images
    assert 50 <= phase.epochs * images / phase.batch_size <= 5000
