"""The phases that take the place of a recipe's last one when there are unlabelled images."""

from typing import NamedTuple

from neonate.development.schedule import Schedule, Stage
from neonate.recipe.defaults import MOST_BATCH_PIXELS
from neonate.recipe.settled import SettledPhase
from neonate.spec import ImageSpec

ROUNDS = 8  # Of guessing, in each of the two phases that guess.
_VIEWS_AN_IMAGE = 16, 50  # The least and the most, on average, for an unlabelled image.
_MOST_IMAGES = 30_000  # The search for neighbours is quadratic.
_MOST_VALUES = 2**32  # In the decoded pool.
_STEPS, _MOST_BATCH = 600, 256


class Phases(NamedTuple):
    labels: SettledPhase  # A short run on the labels, for the first guesses.
    guesses: SettledPhase  # Strong augmentation, and mostly smaller images.
    last: SettledPhase  # The recipe's own augmentation, and the labels of the check too.


def auto_views(alone: SettledPhase, labelled: int, offered: int) -> int:
    """A multiple of what the labels alone take, unless the pool is too small to repay it."""
    usual = alone.epochs * alone.focus * labelled
    most = usual * min(max(0.42 * labelled**0.5, 6), 13)
    return round(min(max(_VIEWS_AN_IMAGE[1] * offered, usual), most))


def most_unlabelled(views: int, spec: ImageSpec) -> int:
    """More would be seen too seldom to be worth decoding and guessing."""
    return max(1000, min(views // _VIEWS_AN_IMAGE[0], _MOST_IMAGES, _MOST_VALUES // spec.values))


def auto_batch_size(alone: SettledPhase, views: int, spec: ImageSpec) -> int:
    wanted = min(32 * round(views / _STEPS / 32), _MOST_BATCH, MOST_BATCH_PIXELS // spec.size.area)
    return max(alone.batch_size, wanted)


def phases_for(
    alone: SettledPhase, batch_size: int, from_scratch: bool, needs_detail: bool
) -> Phases:
    """With `needs_detail` a label may be a small part of the image, which a crop would lose."""
    frozen = min(alone.schedule.at(start).frozen for start in alone.schedule.starts)
    rate = alone.optimizer.lr * (0.25 if from_scratch else 1)
    steady = {"warmup": 0.1, "decay": "linear", "drops": ()}
    last = alone.changed(
        epochs=float(ROUNDS),
        head="random",
        batch_size=batch_size,
        focus=1.0,
        recall=0.0,
        optimizer=alone.optimizer.changed(lr=rate, **steady),
        schedule=Schedule((Stage(frozen=frozen),)),
        retina=(),
    )
    guesses = last.changed(name="guesses", optimizer=last.optimizer.changed(lr=2 * rate))
    if not needs_detail:
        usual = alone.augment
        strong = usual.changed(
            crop=min(usual.crop, 0.6),
            light=max(usual.light, 0.22),
            turn=45.0 if usual.flip == "all" else usual.turn,
        )
        stages = Stage(length=3, size=0.75, frozen=frozen), Stage(length=1, frozen=frozen)
        guesses = guesses.changed(augment=strong, schedule=Schedule(stages))
    return Phases(alone.changed(name="labels alone", epochs=0.6 * alone.epochs), guesses, last)
