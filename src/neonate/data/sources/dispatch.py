"""Finding the source that can read the data."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from neonate.data.items import Listing
from neonate.data.sources.class_folders import class_folders
from neonate.data.sources.dataset import dataset
from neonate.data.sources.file_names import group_by_pattern, labels_in_file_names
from neonate.data.sources.folder_tables import tables_in_folder
from neonate.data.sources.in_memory import data_frame, hugging_face, images_and_labels
from neonate.data.sources.inner_splits import splits_inside_classes
from neonate.data.sources.named import NAMED, named_set
from neonate.data.sources.source import Data, MisfitError, Request, Source
from neonate.data.sources.tables import TABLE_EXTENSIONS, table_file
from neonate.data.sources.targets import TASKS, from_class_names
from neonate.data.sources.wrappers import folder_or_archive, without_side_arrays, wrapper
from neonate.errors import InputError, some

if TYPE_CHECKING:
    from neonate.recipe.schema import DataSettings

# The first that answers is used.
SOURCES: tuple[Source, ...] = (
    images_and_labels,
    data_frame,
    hugging_face,
    dataset,
    named_set,
    folder_or_archive,
    table_file,
    tables_in_folder,
    without_side_arrays,
    wrapper,
    labels_in_file_names,
    splits_inside_classes,
    class_folders,
)


def list_data(data: Data, settings: DataSettings, task: str = "auto") -> Listing:
    request = Request(settings, task)
    return group_by_pattern(_read(data, request), request)


def list_other_data(
    data: Data, settings: DataSettings, classes: Collection[str], task: str = "classes"
) -> Listing:
    """Evaluation data, which need not be laid out as the training data was."""
    request = Request(settings, task, for_evaluation=True, known=frozenset(classes))
    return group_by_pattern(_read_with_options_that_fit(data, request), request)


def _read_with_options_that_fit(data: Data, request: Request) -> Listing:
    """The options for labels are dropped only if they fail, and the data is known without them."""
    if not request.label_columns and not request.settings.label_pattern:
        return _read(data, request)
    with suppress(MisfitError):
        if _has_known_label(listing := _read(data, request), request):
            return listing
    plain = request.settings.changed(label_column=None, label_pattern=None)
    with suppress(MisfitError):
        if _has_known_label(listing := _read(data, replace(request, settings=plain)), request):
            return listing
    return _read(data, request)


def _has_known_label(listing: Listing, request: Request) -> bool:
    names = listing.classes if listing.task == "tags" else (item.label for item in listing.items)
    return listing.task == "number" or not request.known.isdisjoint(names)


def _read(data: Data, request: Request) -> Listing:
    if request.task not in ("auto", *TASKS):
        raise InputError(f"--task is one of {some(TASKS)}, not '{request.task}'.")
    if isinstance(data, Listing):
        return data
    if isinstance(data, str | PathLike):
        path = Path(data).expanduser()
        # A name stays text, unless a file or folder has it.
        data = data if data in NAMED and not path.exists() else path
    for source in SOURCES:
        found = source(data, request)
        if isinstance(found, Listing):
            return from_class_names(found, request.task) if found.task == "classes" else found
        if found is not None:
            return _read(found, request)
    if data.exists():
        kinds = ", ".join(TABLE_EXTENSIONS)
        raise InputError(f"'{data}' is neither a folder, a .zip nor a table ({kinds}).")
    raise InputError(f"There is no folder or table '{data}'. Named sets: {some(NAMED, 10)}.")
