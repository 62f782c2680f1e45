"""The short course of a fast network that starts from trained weights."""

from collections.abc import Callable
from dataclasses import replace

from neonate.development.schedule import Stage
from neonate.recipe.schema import Phase
from neonate.recipe.settled import SettledPhase

_LEAST_IMAGES = 600  # Fewer are quick to learn anyway, and lose more by haste.
_VIEWS, _FOCUS = 0.6, 0.5  # The first is a share of the usual course's.
_RATES = {"lr": 0.018, "head_lr": 0.0012}
_STAGES = Stage(length=4, size=0.75), Stage(length=1), Stage(length=5, frozen=1)
# With the frozen features' error under a limit, little is left to learn, and this share will do.
_SHARES_IF_EASY = {0.03: 0.4, 0.06: 0.7}


def hurried(
    written: Phase, usual: SettledPhase, images: int, frozen_error: Callable[[], float]
) -> SettledPhase:
    """`usual` is `written` as it settles with no hurry. What was written holds."""
    given, optimizer, schedule = written.model_fields_set, usual.optimizer, usual.schedule
    usual = usual.changed(reset_norms=usual.reset_norms or "reset_norms" not in given)
    if optimizer.name != "muon" or images < _LEAST_IMAGES:
        return usual
    error = frozen_error()
    share = min([1.0, *(x for limit, x in _SHARES_IF_EASY.items() if error < limit)])
    focus = usual.focus if "focus" in given else _FOCUS
    rates = {name: x for name, x in _RATES.items() if getattr(written.optimizer, name) == "auto"}
    if [replace(stage, length=1) for stage in schedule.stages] == [Stage()]:
        schedule = replace(schedule, stages=_STAGES)
    return usual.changed(
        epochs=float(max(1, round(share * _VIEWS * usual.epochs * usual.focus / focus))),
        focus=focus,
        optimizer=optimizer.changed(**rates),
        schedule=schedule,
    )
