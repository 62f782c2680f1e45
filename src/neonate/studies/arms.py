"""An arm of a study: a recipe with overrides, written as `default,init=none`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neonate.errors import InputError
from neonate.recipe.loading import load_recipe, parse_settings
from neonate.recipe.schema import Recipe

Written = str | Mapping[str, Any]  # In a mapping of settings, "recipe" names the recipe.
Arms = Sequence[str] | Mapping[str, Written]
_COMMA_BEFORE_A_KEY = re.compile(r",(?=\s*[\w.]+\s*=)(?![^{]*})")


@dataclass(frozen=True)
class Arm:
    name: str
    recipe: Recipe
    published: float | None = None  # A paper's accuracy for it, from 0 to 1.


def parse_arm(written: Written, shared: Mapping[str, Any]) -> Recipe:
    """The arm's own overrides win over those that all arms share."""
    if not isinstance(written, str):
        settings = dict(written)
        return load_recipe(settings.pop("recipe", "default"), {**shared, **settings})
    source, *assignments = _COMMA_BEFORE_A_KEY.split(written)
    return load_recipe(source.strip(), {**shared, **parse_settings(assignments)})


def arms_from(arms: Arms, shared: Mapping[str, Any]) -> list[Arm]:
    if isinstance(arms, str) or not arms:
        raise InputError("Give a list of arms, such as ['default', 'default,init=none'].")
    named = arms.items() if isinstance(arms, Mapping) else [(text, text) for text in arms]
    return [Arm(name, parse_arm(written, shared)) for name, written in named]
