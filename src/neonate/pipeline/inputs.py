"""The user's data, listed once."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from neonate.data.selection import Selection, select
from neonate.data.sources import Data
from neonate.recipe.schema import DataSettings, Recipe
from neonate.tasks import label_task_named


def reading_for(recipe: Recipe) -> str:
    """How the recipe's task reads a label, or "auto" if the labels are to decide."""
    task = recipe.phases[-1].task
    return task if task == "auto" else label_task_named(task).reads


@dataclass
class Inputs:
    """The user's data. The runs of a study share one, and so list and decode it once."""

    data: Data
    evaluation: Data | None = None
    _selections: dict[tuple[DataSettings, str], Selection] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if isinstance(self.data, str | PathLike):
            return Path(self.data).resolve().stem
        return "images" if isinstance(self.data, tuple) else type(self.data).__name__

    @property
    def folders(self) -> list[Path]:
        """Where the user's images are. A table's are known only once it has been read."""
        given = (each for each in (self.data, self.evaluation) if isinstance(each, str | PathLike))
        paths = [Path(each).expanduser() for each in given]
        folders = {path for path in paths if path.is_dir()}
        for selection in self._selections.values() if any(map(Path.is_file, paths)) else ():
            folders |= {Path(item.path).parent for item in selection.listing.items}
        return sorted(folders)

    def select(self, recipe: Recipe) -> Selection:
        settings, reading = recipe.data, reading_for(recipe)
        key = settings.changed(per_class=None, fold=None), reading
        if key not in self._selections:
            self._selections[key] = select(self.data, self.evaluation, settings, reading)
        return self._selections[key]
