"""What a phase shows the network: the retina, and then the user's own stages of it."""

import inspect
from annotationlib import Format
from collections.abc import Callable

from torch import Tensor

from neonate.development.retina import retina
from neonate.development.schedule import State
from neonate.errors import InputError, some
from neonate.plugins import plugin
from neonate.recipe.schema import Phase


def as_seen(images: Tensor, state: State, phase: Phase) -> Tensor:
    """A function is called with those of its values that the state has, and never with none."""
    images = retina(images, state)
    for name in phase.retina:
        function, shape = plugin(name), images.shape
        if values := {key: state.own[key] for key in _parameters(function) if key in state.own}:
            images = function(images, **values)
            if not isinstance(images, Tensor) or images.shape != shape:
                raise InputError(f"'{name}' must return a tensor of the shape it is given.")
    return images


def check_retina(phase: Phase) -> None:
    """A value that no function takes would be a schedule that silently does nothing."""
    scheduled = set(phase.schedule.own_names)
    for name in phase.retina:
        if scheduled.isdisjoint(_parameters(plugin(name))):
            raise InputError(
                f"No stage gives '{name}' a value. Add own = {{ NAME = VALUE }} to the stages, "
                "with the names of its parameters."
            )
    taken = {key for name in phase.retina for key in _parameters(plugin(name))}
    if unused := sorted(scheduled - taken):
        raise InputError(f"The stages set {some(unused)}, which no function in 'retina' takes.")


def _parameters(function: Callable[..., Tensor]) -> list[str]:
    """Those after the images."""
    called = getattr(function, "forward", function)
    # Its annotations may name what only a type checker imports.
    return list(inspect.signature(called, annotation_format=Format.STRING).parameters)[1:]
