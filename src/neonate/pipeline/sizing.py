"""Choosing the size of the images that a network sees."""

from neonate.data.prepare import Selection
from neonate.models.network import OUR_MODELS, OWN_MODULE
from neonate.recipe.defaults import GENERATED_SIDE, auto_size
from neonate.recipe.schema import Recipe
from neonate.runs.start import Start
from neonate.spec import ImageSpec, Size


def first_spec(recipe: Recipe, start: Start, selection: Selection | None) -> ImageSpec:
    return spec_for(recipe, start, selection.typical_side() if selection else GENERATED_SIDE)


def spec_for(recipe: Recipe, start: Start, typical_side: float) -> ImageSpec:
    size = None if recipe.size == "auto" else recipe.size
    if start.model not in (*OUR_MODELS, OWN_MODULE):
        from neonate.models.timm_models import fixed_side

        fixed = fixed_side(start.model)
        size = size or fixed
    size = size or auto_size(start.model, start.network, start.init, typical_side)
    return ImageSpec(3, *Size.parse(size))
