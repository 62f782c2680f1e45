"""Train image classifiers the way infants learn to see."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from neonate.api import (
        audit,
        compare,
        embed,
        evaluate,
        explain,
        export,
        load,
        predict,
        pretrain,
        preview,
        probe,
        recipes,
        reproduce,
        suggest,
        train,
    )
    from neonate.development.growth import FadeIn, Growth
    from neonate.development.masks import masked_kernels
    from neonate.development.retina import retina
    from neonate.development.schedule import Schedule, Stage, State
    from neonate.errors import InputError, NeonateError
    from neonate.tasks.base import LabelTask, Task
    from neonate.tasks.classes import Classes
    from neonate.tasks.number import Number
    from neonate.tasks.tags import Tags

__all__ = [
    "Classes",
    "FadeIn",
    "Growth",
    "InputError",
    "LabelTask",
    "NeonateError",
    "Number",
    "Schedule",
    "Stage",
    "State",
    "Tags",
    "Task",
    "audit",
    "compare",
    "embed",
    "evaluate",
    "explain",
    "export",
    "load",
    "masked_kernels",
    "predict",
    "pretrain",
    "preview",
    "probe",
    "recipes",
    "reproduce",
    "retina",
    "suggest",
    "train",
]
_HOMES = {
    "development.growth": ("FadeIn", "Growth"),
    "development.masks": ("masked_kernels",),
    "development.retina": ("retina",),
    "development.schedule": ("Schedule", "Stage", "State"),
    "errors": ("InputError", "NeonateError"),
    "tasks.base": ("LabelTask", "Task"),
    "tasks.classes": ("Classes",),
    "tasks.number": ("Number",),
    "tasks.tags": ("Tags",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import neonate` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'neonate' has no attribute '{name}'")
    home = next((module for module, names in _HOMES.items() if name in names), "api")
    return getattr(import_module(f"neonate.{home}"), name)


def __dir__() -> list[str]:
    return __all__
