"""A folder for each class, perhaps inside a folder for each split."""

from dataclasses import replace

from neonate.data.items import Item, Listing, Skipped, in_order, tidy
from neonate.data.sources.source import Data, MisfitError, Request
from neonate.data.sources.split_folders import find_splits
from neonate.data.sources.tree import Folder
from neonate.data.sources.wrappers import unwrap_split


def class_folders(data: Data, request: Request) -> Listing | None:
    if not isinstance(data, Folder):
        return None
    request.refuse_columns()
    splits, skipped = find_splits(data, flat=False)
    classes = []
    if "train" in splits:
        classes = in_order(
            tidy(each.name) for each in unwrap_split(splits["train"], request).folders
        )
    items = []
    # Another split may hold a single class, which must not be taken for a wrapper.
    request = replace(request, known=request.known.union(classes))
    for split, outer in splits.items():
        folder = unwrap_split(outer, request)
        skipped += [Skipped(str(file), "not in a class folder") for file in folder.images]
        for each in folder.folders:
            items += [Item(str(file), file, tidy(each.name), split) for file in each.all_images()]
    if not items:
        fix = "Put each class's images in a folder of its own"
        if skipped:
            fix += ", give a label table, or take labels from the file names with --label-pattern"
        raise MisfitError(f"No labelled images in '{data}'. {fix}.")
    return Listing(items, classes, skipped)
