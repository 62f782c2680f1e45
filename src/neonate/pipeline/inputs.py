"""The user's data, listed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from os import PathLike
from pathlib import Path
from typing import Any

from neonate.data.items import Item
from neonate.data.prepare import Prepared
from neonate.data.selection import Selection, select
from neonate.data.sources import Data
from neonate.data.sources.tables import TABLE_EXTENSIONS
from neonate.errors import InputError
from neonate.recipe.schema import DataSettings, Recipe
from neonate.runs.reading import named_images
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
    unlabelled: Any = None  # What `predict` takes, or "rest", or a list of those.
    _selections: dict[tuple[DataSettings, str], Selection] = field(default_factory=dict)
    _listed: list[Item] | None = None

    @property
    def name(self) -> str:
        if isinstance(self.data, str | PathLike):
            return Path(self.data).resolve().stem
        return "images" if isinstance(self.data, tuple) else type(self.data).__name__

    @property
    def folders(self) -> list[Path]:
        """Where the user's images are. A table's are known only once it has been read."""
        paths = _paths_among((self.data, self.evaluation))
        pools = _paths_among(filterfalse(_is_rest, self._pools))
        folders = {path for path in paths + pools if path.is_dir()}
        for selection in self._selections.values() if any(map(Path.is_file, paths)) else ():
            folders |= {Path(item.path).parent for item in selection.listing.items}
        return sorted(folders)

    def select(self, recipe: Recipe) -> Selection:
        settings, reading = recipe.data, reading_for(recipe)
        key = settings.changed(per_class=None, fold=None), reading
        if key not in self._selections:
            self._selections[key] = select(self.data, self.evaluation, settings, reading)
        return self._selections[key]

    def unlabelled_items(self, data: Prepared) -> list[Item]:
        if self._listed is None:
            named = named_images(list(self._readable_pools()), data.spec)
            self._listed = [_item(name, source) for name, source in named]
        return [*(data.rest if any(map(_is_rest, self._pools)) else ()), *self._listed]

    @property
    def _pools(self) -> Sequence[Any]:
        given = self.unlabelled
        return given if isinstance(given, list | tuple) else [] if given is None else [given]

    def _readable_pools(self) -> Iterator[Any]:
        for pool in filterfalse(_is_rest, self._pools):
            if not isinstance(pool, str | PathLike):
                yield pool
            elif not (path := Path(pool).expanduser()).exists():
                raise InputError(f"--unlabelled: there is no file or folder '{pool}'.")
            elif path.suffix.lower() not in TABLE_EXTENSIONS or path.is_dir():
                yield path
            elif path not in _paths_among([self.data]):
                raise InputError(
                    f"--unlabelled takes images, folders and .zips, and '{pool}' is a table. Rows "
                    "of DATA that have an empty label are used without it."
                )


def _paths_among(given: Iterable[Any]) -> list[Path]:
    return [Path(each).expanduser() for each in given if isinstance(each, str | PathLike)]


def _is_rest(pool: Any) -> bool:
    return isinstance(pool, str) and pool == "rest"


def _item(name: str, source: Any) -> Item:
    if hasattr(source, "read_bytes"):
        return Item(name, source, "")
    return Item(f"unlabelled{name}", lambda: source, "")
