"""Labels and groups that a pattern finds in the files' names."""

import os
import re
from dataclasses import replace

from neonate.console import say
from neonate.data.items import Item, Listing, tidy
from neonate.data.sources.source import Data, MisfitError, Request
from neonate.data.sources.split_folders import find_splits
from neonate.data.sources.tree import Folder
from neonate.errors import InputError


def labels_in_file_names(data: Data, request: Request) -> Listing | None:
    pattern = request.settings.label_pattern
    if not isinstance(data, Folder) or not pattern:
        return None
    request.refuse_columns()
    splits, skipped = find_splits(data, flat=True)
    items = []
    for split, folder in splits.items():
        for file in folder.all_images():
            if not (label := _extract(pattern, file.name)):
                raise MisfitError(_no_match("--label-pattern", pattern, str(file)))
            items.append(Item(str(file), file, label, split))
    if not items:
        raise InputError(f"There are no images in '{data}'.")
    return Listing.of(items, skipped)


def group_by_pattern(listing: Listing, request: Request) -> Listing:
    """Apply --group-pattern. An image that it misses could sit on both sides of a split unseen."""
    if not (pattern := request.settings.group_pattern):
        return listing
    groups = [group_in_path(pattern, item.path) for item in listing.items]
    if "" in groups:
        fault = _no_match("--group-pattern", pattern, listing.items[groups.index("")].path)
        if any(groups):
            raise InputError(fault)
        request.do_without_groups(fault, "--group-pattern")
        return listing
    if any(item.group for item in listing.items):
        say("--group-pattern takes the place of the table's group column.")
    items = [replace(item, group=group) for item, group in zip(listing.items, groups, strict=True)]
    return replace(listing, items=items)


def group_in_path(pattern: str, path: str) -> str:
    return _extract(pattern, os.path.basename(path), path.replace(os.sep, "/"))


def _extract(pattern: str, *texts: str) -> str:
    """The pattern's first group, or its whole match, in the first text that has it."""
    for text in texts:
        if match := re.search(pattern, text):
            return tidy(match[1 if match.re.groups else 0] or "")
    return ""


def _no_match(option: str, pattern: str, path: str) -> str:
    return f"{option} '{pattern}' does not match '{path}'. It must match every image."
