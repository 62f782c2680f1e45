"""Whether a phase takes the short course, and what that needs to know of the images."""

from collections import Counter

from neonate.data.prepare import Prepared
from neonate.pipeline.sizing import View
from neonate.pipeline.trials import Trials
from neonate.recipe.hurry import hurried
from neonate.recipe.schema import Recipe
from neonate.recipe.settled import SettledPhase
from neonate.runs.start import NEWEST, Start
from neonate.spec import PICTURE_CHANNELS

_LEAST_IMAGES = 600  # Fewer are quick to learn anyway, and lose more by haste.
_MOST_UNEVEN = 4  # The largest class over the smallest.
_MOST_TRIAL_PIXELS = 128**2


def hurried_if_possible(
    recipe: Recipe, index: int, usual: SettledPhase, start: Start, view: View, data: Prepared
) -> SettledPhase:
    """`usual` is the recipe's phase as it settles with no hurry."""
    written, folds = recipe.phases[index], recipe.data.folds
    is_tuning = start.model == "fast" and (start.init != "none" or index > 0)
    is_free = written.hurry and written.epochs == "auto" and written.source == "given"
    # Bands and small details have more to learn than the weights can give them.
    is_plain = view.network.pool == "last" and view.spec.channels == PICTURE_CHANNELS
    if not (is_tuning and is_free and is_plain and written.optimizer.name == "muon"):
        return usual
    if "reset_norms" not in written.model_fields_set:
        usual = usual.changed(reset_norms=True)

    # Folds must take the course of the final model, whose score they give.
    images = len(data.learned) + len(data.evaluation.images) * bool(recipe.data.fold)
    if images < _LEAST_IMAGES:
        return usual
    counts = Counter(data.learned.labels).values()
    is_small = view.spec.size.area <= _MOST_TRIAL_PIXELS
    can_try = start.init == NEWEST and not index and not folds and is_small
    error = Trials(data).frozen_error() if can_try else 1
    return hurried(written, usual, max(counts) <= _MOST_UNEVEN * min(counts), error)
