"""An arm of a study: a recipe with overrides, written as `default,init=none`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from neonate.recipe.loading import load_recipe, parse_settings
from neonate.recipe.schema import Recipe

_COMMA_BEFORE_A_KEY = re.compile(r",(?=\s*[\w.]+\s*=)(?![^{]*})")


@dataclass(frozen=True)
class Arm:
    name: str
    recipe: Recipe
    published: float | None = None  # A paper's accuracy for it, from 0 to 1.


def parse_arm(text: str, shared: Mapping[str, Any]) -> Recipe:
    """The arm's own overrides win over those that all arms share."""
    source, *assignments = _COMMA_BEFORE_A_KEY.split(text)
    return load_recipe(source.strip(), {**shared, **parse_settings(assignments)})
