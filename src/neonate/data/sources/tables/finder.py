"""From a table's cell to the image that it names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from neonate.data.items import tidy
from neonate.data.sources.tree import Folder, Place, is_image_name, scan

Index = dict[str, list[Place]]
_WHOLE_NUMBER = re.compile(r"0*(\d+?)([.,]0+)?")


class Finder:
    """The images at any depth below a table. They are listed only once a cell needs it."""

    def __init__(self, place: Place, folder: Folder | None = None) -> None:
        self.place = place
        self._folder = folder

    def as_written(self, cell: str) -> Place:
        return self.place / cell.replace("\\", "/")

    def exists_as_written(self, cell: str) -> bool:
        try:
            return self.as_written(cell).is_file()
        except OSError:  # Too long to be a name.
            return False

    def matches(self, cell: str) -> list[Place]:
        """The images whose path ends in `cell`, with or without their extension."""
        key = posixpath.normpath(cell.replace("\\", "/"))
        return self._exact.get(key) or self._loose.get(_loosely(key), [])

    @cached_property
    def _exact(self) -> Index:
        index: Index = defaultdict(list)
        for ending, file in _endings(self._folder or scan(self.place), [""]):
            index[ending].append(file)
        return index

    @cached_property
    def _loose(self) -> Index:
        index: Index = defaultdict(list)
        for ending, files in self._exact.items():
            index[_loosely(ending)] += files
        return index


def _endings(folder: Folder, prefixes: list[str]) -> Iterator[tuple[str, Place]]:
    """For `a/1.png`: `1.png`, `1`, `a/1.png` and `a/1`."""
    for file in folder.images:
        names = [file.name, file.name.rpartition(".")[0]]
        for name in names if is_image_name(file.name) else names[:1]:
            for prefix in prefixes:
                yield prefix + name, file
    for inner in folder.folders:
        yield from _endings(inner, ["", *(f"{prefix}{inner.name}/" for prefix in prefixes)])


def _loosely(key: str) -> str:
    """A spreadsheet turns 0001 into 1 or 1.0, and Windows does not mind the case."""
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else tidy(key).casefold()
