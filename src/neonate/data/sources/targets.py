"""Listings for each task, whatever the labels were read from."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from neonate.data.items import TAG_SEPARATOR, Item, Listing, Skipped, in_order
from neonate.data.sources.numbers import read_numbers
from neonate.errors import InputError, some

TASKS = ("classes", "tags", "number")


def from_class_names(listing: Listing, task: str) -> Listing:
    """Read each image's class as its one tag, or as a number, if `task` asks for it."""
    if task not in ("tags", "number"):
        return listing
    items = [item for item in listing.items if item.label]
    skipped = [Skipped(item.path, "unreadable") for item in listing.items if not item.label]
    if task == "tags":
        converted = tagged(items, [[item.label] for item in items])
    else:
        values = read_numbers([item.label for item in items], lambda at: f"'{items[at].path}'")
        converted = numbered(items, values)
    return replace(converted, skipped=listing.skipped + skipped, published=listing.published)


def tagged(
    items: Sequence[Item], tags: Sequence[Collection[str]], names: list[str] | None = None
) -> Listing:
    """`tags` has the tags of each item, and `names` their order if it is not the sorted one."""
    names = names or in_order(tag for each in tags for tag in each)
    if barred := [name for name in names if TAG_SEPARATOR in name]:
        raise InputError(f"A tag cannot contain '{TAG_SEPARATOR}'. Rename {some(barred)}.")
    place = {name: index for index, name in enumerate(names)}
    labels = [TAG_SEPARATOR.join(sorted(set(each), key=place.__getitem__)) for each in tags]
    return Listing(relabelled(items, labels), names, task="tags")


def numbered(items: Sequence[Item], values: Sequence[str]) -> Listing:
    return Listing(relabelled(items, values), [], task="number")


def relabelled(items: Sequence[Item], labels: Sequence[str]) -> list[Item]:
    return [
        Item(item.path, item.source, label, item.split, item.group)
        for item, label in zip(items, labels, strict=True)
    ]
