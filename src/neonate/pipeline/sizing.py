"""Choosing how the network sees the images: their size, and their bands."""

from collections.abc import Sequence
from typing import NamedTuple

from neonate.data.prepare import Prepared, prepare
from neonate.data.selection import Selection
from neonate.errors import InputError
from neonate.models.network import OUR_MODELS, is_users
from neonate.pipeline.trials import Trials
from neonate.recipe.defaults import (
    auto_side,
    in_usual_proportions,
    settle_network,
    typical_side,
    usual_channels,
)
from neonate.recipe.schema import Recipe
from neonate.recipe.settled import SettledNetwork
from neonate.runs.start import Start
from neonate.spec import PICTURE_CHANNELS, ImageSpec, Shape, Size
from neonate.tasks import label_task_named
from neonate.training.pools import task_name

_LARGEST_AUTO_SIDE = 640
_LEAST_WORTHWHILE = 1.5  # Enlargement of the sides.


class View(NamedTuple):
    spec: ImageSpec  # What the network takes. Images are decoded `margin` times larger.
    network: SettledNetwork
    enlargement: float = 1.0  # Of the sides, over a usual size.


def settle_view(
    recipe: Recipe, start: Start, selection: Selection | None
) -> tuple[View, Prepared | None]:
    """Decode and split the images at a usual size, and again if they turn out to need more."""
    spec = first_spec(recipe, start, selection.shapes if selection else ())
    colours = (
        (1, 2, min(3, spec.channels)) if start.network.colours == "auto" else start.network.colours
    )
    if max(colours) > spec.channels:
        raise InputError(f"'network.colours' names band {max(colours)} of {spec.channels}.")
    if selection is None:
        return View(spec, settle_network(start.network, spec.size, colours, False)), None

    stored = spec.at(spec.size.times(recipe.margin))
    data = prepare(selection, stored, recipe.data, recipe.seed, start.trained_on)
    task = label_task_named(task_name(recipe.phases[-1], data))
    if not recipe.data.folds:  # Folds give better evidence, at no cost in images.
        data = data.keeping_back(
            task.calibration_images(len(data.train)), recipe.seed, start.trained_on
        )
    trials, factor = Trials(data), 1.0
    if start.network.colours == "auto" and spec.channels != PICTURE_CHANNELS:
        colours = trials.colours()
    if _size_is_free(recipe, start):
        side, native = spec.size.area**0.5, typical_side(selection.shapes)
        factor = trials.enlargement(min(native, _LARGEST_AUTO_SIDE) / side, colours)
        if (wanted := min(native, task.least_side) / side) >= _LEAST_WORTHWHILE:
            factor = max(factor, wanted)
    size = Size(*(8 * round(factor * side / 8) for side in spec.size)) if factor > 1 else spec.size
    if factor > 1:
        data = data.decoded_as(data.spec.at(size.times(recipe.margin)))
    network = settle_network(start.network, size, colours, factor > 1 or task.pools_every_group)
    return View(data.spec.at(size), network, factor), data


def first_spec(recipe: Recipe, start: Start, shapes: Sequence[Shape]) -> ImageSpec:
    """What the network takes. `shapes` are those of a sample of the training images."""
    generates = _generates(recipe)
    side = auto_side(start.model, start.network, start.is_from_timm, typical_side(shapes))
    size = given_size(recipe, start, side)
    if size is None:
        stays_square = generates or is_users(start.model)
        size = in_usual_proportions(side, () if stays_square else shapes)
    channels = usual_channels(shapes) if recipe.channels == "auto" else recipe.channels
    if generates and (channels != PICTURE_CHANNELS or not size.is_square):
        raise InputError(
            f"Generated images are square and in colour, not {size} px of {channels} channels. "
            "Make the weights with `neonate pretrain`, and give them as --init."
        )
    return ImageSpec(channels, *size)


def given_size(recipe: Recipe, start: Start, wanted_side: int = 0) -> Size | None:
    """The size that the recipe names, or the nearest that a model of one size can be built for."""
    fixed = None
    if start.model not in OUR_MODELS and not is_users(start.model):
        from neonate.models.timm_models import fixed_side

        fixed = fixed_side(start.model, wanted_side if start.is_from_timm else 0)
    written = fixed if recipe.size == "auto" else recipe.size
    return None if written is None else Size.parse(written)


def _size_is_free(recipe: Recipe, start: Start) -> bool:
    is_ours_to_size = not is_users(start.model) and not _generates(recipe)
    return is_ours_to_size and given_size(recipe, start) is None


def _generates(recipe: Recipe) -> bool:
    return any(phase.source != "given" for phase in recipe.phases)
