"""A folder for each class, with the splits inside it: `cat/train`, `cat/test`."""

from neonate.console import say
from neonate.data.items import Item, Listing, Skipped, in_order, tidy
from neonate.data.sources.source import Data, Request
from neonate.data.sources.split_folders import by_split, named_like_splits, not_splits
from neonate.data.sources.tree import Folder


def splits_inside_classes(data: Data, request: Request) -> Listing | None:
    if not isinstance(data, Folder) or not _has_layout(data):
        return None
    request.refuse_columns()
    say(f"Using the splits inside each class folder of '{data}'.")
    listing = Listing([], in_order(tidy(each.name) for each in data.folders))
    listing.skipped += [Skipped(str(file), "not in a class folder") for file in data.images]
    for folder in data.folders:
        splits = by_split(folder)
        files = {split: list(each.all_images()) for split, each in splits.items()}
        if "train" in splits:
            listing.skipped += not_splits(folder)
            listing.skipped += [Skipped(str(file), "not in a split") for file in folder.images]
        else:  # What has not been set aside is for training.
            aside = {file for each in files.values() for file in each}
            files["train"] = [file for file in folder.all_images() if file not in aside]
        for split, each in files.items():
            listing.items += [Item(str(file), file, tidy(folder.name), split) for file in each]
    return listing


def _has_layout(root: Folder) -> bool:
    """One inner folder called `train` proves nothing: it may hold the trains among vehicles."""
    classes = root.image_folders
    if len(named_like_splits(classes)) >= min(2, len(classes)):
        return False
    inner = [(named_like_splits(each.image_folders), each.image_folders) for each in classes]
    return any(len(named) > 1 for named, _ in inner) or all(
        named and len(named) == len(folders) for named, folders in inner
    )
