"""The phases that take the place of a recipe's last one when there are unlabelled images."""

from typing import NamedTuple

from neonate.development.schedule import Schedule, Stage
from neonate.recipe.defaults import MOST_BATCH_PIXELS
from neonate.recipe.settled import SettledAugment, SettledPhase
from neonate.spec import ImageSpec

ROUNDS = 8  # Of guessing, in each of the two phases that guess.
_VIEWS_AN_IMAGE = 16, 50  # The least and the most, on average, for an unlabelled image.
_MOST_IMAGES = 30_000  # The search for neighbours is quadratic.
_MOST_VALUES = 2**32  # In the decoded pool.
_STEPS, _MOST_BATCH = 600, 256
_MOST_RATE = 0.02
# A photograph's scale and colours are accidents. Under a microscope or a satellite they are not.
_UPRIGHT = {"crop": 0.62, "turn": 8.0, "light": 0.25, "tint": 0.3, "erase": 0.3}
_FROM_ABOVE = {"crop": 0.78, "turn": 45.0, "light": 0.18, "tint": 0.15, "erase": 0.2}


class Phases(NamedTuple):
    labels: SettledPhase  # A short run on the labels, for the first guesses.
    guesses: SettledPhase  # Stronger augmentation.
    last: SettledPhase  # The same, with the labels of the check too.


def auto_views(alone: SettledPhase, labelled: int, offered: int) -> int:
    """A multiple of what the labels alone take, unless the pool is too small to repay it."""
    # An epoch with focus shows fewer images, though each teaches more.
    usual = alone.epochs * labelled * alone.focus**0.5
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
    usual = alone.optimizer.lr
    rate = usual / 2 if from_scratch else min(2 * usual, max(usual, _MOST_RATE))
    alone = alone.changed(reset_norms=True)
    augment, size = alone.augment, 1.0
    if not needs_detail:
        is_upright = augment.flip not in ("both", "all")
        augment = _at_least(augment, _UPRIGHT if is_upright else _FROM_ABOVE)
        if is_upright:  # The weights have more to offer photographs, and more to lose.
            size, rate = 0.75, 0.75 * rate

    def guessing(name: str, small_share: float, lr: float) -> SettledPhase:
        stages = Stage(small_share, size, frozen=frozen), Stage(1 - small_share, frozen=frozen)
        return alone.changed(
            name=name,
            epochs=float(ROUNDS),
            head="random",
            batch_size=batch_size,
            focus=1.0,
            recall=0.0,
            optimizer=alone.optimizer.changed(lr=lr, warmup=0.1, decay="linear", drops=()),
            augment=augment,
            schedule=Schedule(stages if size < 1 else stages[1:]),
            retina=(),
        )

    return Phases(
        alone.changed(name="labels alone", epochs=0.7 * alone.epochs),
        guessing("guesses", 0.75, rate),
        guessing(alone.name, 0.5, 0.8 * rate),
    )


def _at_least(usual: SettledAugment, strong: dict[str, float]) -> SettledAugment:
    values = {name: max(getattr(usual, name), value) for name, value in strong.items()}
    return usual.changed(**values | {"crop": min(usual.crop, strong["crop"])})
