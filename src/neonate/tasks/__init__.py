"""What a network is asked to learn. A task is one module here, with its class as `TASK`."""

import pkgutil
from importlib import import_module

from neonate.errors import InputError, suggest
from neonate.plugins import is_plugin, plugin
from neonate.tasks.base import LabelTask, Task

_NOT_TASKS = {"base", "calibration", "curves", "exhibits"}


def task_named(name: str) -> type[Task]:
    if is_plugin(name):
        if not (isinstance(own := plugin(name), type) and issubclass(own, Task)):
            raise InputError(f"'{name}' must be a subclass of a task, such as neonate.Classes.")
        return type(own.__name__, (own,), {"name": name})  # By which a run finds it again.
    known = sorted({module.name for module in pkgutil.iter_modules(__path__)} - _NOT_TASKS)
    if name not in known:
        raise InputError(f"There is no task '{name}'. {suggest(name, known)}")
    return import_module(f"{__name__}.{name}").TASK


def label_task_named(name: str) -> type[LabelTask]:
    if not issubclass(task := task_named(name), LabelTask):
        raise InputError(f"Task '{name}' does not learn from labels. Give its phase a source.")
    return task
