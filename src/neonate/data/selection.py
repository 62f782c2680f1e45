"""The items that a run will decode, with all the checks that need no decoding."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from neonate.console import say
from neonate.data.decoding import Shape, UnreadableError, describe
from neonate.data.images import spread
from neonate.data.items import Item, Listing
from neonate.data.labels import names_in
from neonate.data.sources import Data, list_data, list_other_data
from neonate.errors import InputError, some
from neonate.recipe.schema import DataSettings

_SPLIT_NAMES = {"val": "the validation split", "test": "the test split"}


@dataclass(frozen=True)
class Selection:
    """Its items have split "train", and split "eval" unless a share will be held out."""

    listing: Listing
    eval_source: str | None
    surveys: dict[str, Any] = field(default_factory=dict)  # A study's runs share these.

    @cached_property
    def shapes(self) -> list[Shape]:
        return sample_shapes(self.listing.split("train"))


def sample_shapes(items: Sequence[Item]) -> list[Shape]:
    shapes = []
    for index in spread(len(items), 64):
        with suppress(UnreadableError):
            shapes.append(describe(items[index].source))
    return shapes


def select(
    data: Data, evaluation: Data | None, settings: DataSettings, reading: str = "auto"
) -> Selection:
    listing = list_data(data, settings, reading)
    names, reading = _names_to_learn(listing, settings), listing.task
    training = with_wanted_classes(listing.split("train"), settings, reading)
    check_labels(names, training, reading)
    skipped, published = listing.skipped, listing.published
    held: list[Item]
    if settings.folds:
        if evaluation is not None:
            raise InputError(
                "--folds scores the training images. Leave it out, or leave out --eval."
            )
        if unused := evaluation_split(listing)[1]:
            say(f"The folds leave {unused} alone. `neonate evaluate` scores it.")
        held, source, published = [], None, False
    elif evaluation is None:
        held, source = evaluation_split(listing)
    else:
        other = list_other_data(evaluation, settings, names, reading)
        held, source = evaluation_split(other)[0] or other.items, "--eval"
        skipped, published = skipped + other.skipped, False
    held = [replace(item, split="eval") for item in with_wanted_classes(held, settings, reading)]
    if source:
        check_some_name_matches(held, names, reading)
    chosen = Listing(training + held, names, skipped, published, reading, listing.blank)
    return Selection(chosen, source)


def with_wanted_classes(items: list[Item], settings: DataSettings, reading: str) -> list[Item]:
    wanted = set(settings.classes or ()) if reading == "classes" else set()
    return [item for item in items if not wanted or item.label in wanted]


def evaluation_split(listing: Listing) -> tuple[list[Item], str | None]:
    for split, source in _SPLIT_NAMES.items():
        if items := listing.split(split):
            return items, source
    return [], None


def check_labels(names: Sequence[str], training: Sequence[Item], reading: str) -> None:
    labels = {item.label for item in training}
    if not labels:
        raise InputError("The data has no training images. Add a train split.")
    if reading != "classes":
        if len(labels) < 2:
            raise InputError(
                f"Every image has the label {some(labels)}, so nothing can be learned."
            )
    elif empty := [name for name in names if name not in labels]:
        raise InputError(
            f"Class {some(empty)} is empty: it has no readable training image. "
            "Add images, or remove the class."
        )
    elif len(names) < 2:
        raise InputError(
            f"The data has only one class, {some(names)}. Give at least two, as the folders "
            "directly inside DATA or as labels in a table."
        )


def check_some_name_matches(held: Sequence[Item], names: Sequence[str], reading: str) -> None:
    theirs = {name for item in held for name in names_in(item.label, reading)}
    if not held or (theirs and theirs.isdisjoint(names)):
        raise InputError(
            f"No evaluation class ({some(sorted(theirs))}) matches a training class "
            f"({some(names)}). Classes match by name: rename them."
        )


def _names_to_learn(listing: Listing, settings: DataSettings) -> list[str]:
    names = listing.classes
    if listing.task == "tags":
        used = {name for item in listing.split("train") for name in names_in(item.label, "tags")}
        names = [name for name in names if name in used]
    if settings.rules == 1 and listing.items and not callable(listing.items[0].source):
        names = sorted(names)
    if settings.classes is None:
        return names
    if listing.task == "number":
        raise InputError("--classes picks classes or tags, and these labels are numbers.")
    if missing := sorted(set(settings.classes) - set(names)):
        raise InputError(f"--classes names {some(missing)}, which the data does not have.")
    wanted = set(settings.classes)
    return [name for name in names if name in wanted]
