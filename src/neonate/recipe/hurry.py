"""The short course of a fast network that starts from trained weights."""

from dataclasses import replace

from neonate.development.schedule import Stage
from neonate.recipe.schema import Phase
from neonate.recipe.settled import SettledPhase

_VIEWS, _FOCUS = 0.85, 0.5  # The first is a share of the usual course's.
_RATES = {"head_lr": 0.0012}
_RATES_IF_EASY = _RATES | {"lr": 0.018}  # For so few steps. It costs a hard set over a point.
_STAGES = Stage(length=4, size=0.75), Stage(length=1), Stage(length=5, frozen=1)
# With the frozen features' error under a limit, little is left to learn, and this share will do.
_SHARES_IF_EASY = {0.03: 0.28, 0.06: 0.5}


def hurried(
    written: Phase, usual: SettledPhase, is_even: bool, frozen_error: float
) -> SettledPhase:
    """`usual` is `written` as it settles with no hurry. What was written holds."""
    share = min([1.0, *(x for limit, x in _SHARES_IF_EASY.items() if frozen_error < limit)])
    # Focus draws an image once an epoch at most, which is too seldom for a rare class.
    focus = _FOCUS if is_even and "focus" not in written.model_fields_set else usual.focus
    rates = _RATES_IF_EASY if share < 1 else _RATES
    rates = {name: x for name, x in rates.items() if getattr(written.optimizer, name) == "auto"}
    schedule = usual.schedule
    is_bare = [replace(stage, length=1) for stage in schedule.stages] == [Stage()]
    if is_bare and written.schedule.stages[0].scratch_only:
        schedule = replace(schedule, stages=_STAGES)
    return usual.changed(
        epochs=float(max(1, round(share * _VIEWS * usual.epochs * usual.focus / focus))),
        focus=focus,
        optimizer=usual.optimizer.changed(**rates),
        schedule=schedule,
    )
