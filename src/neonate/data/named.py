"""Data sets known by name, and PyTorch `Dataset` objects."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import getitem
from threading import Lock
from typing import Any

import numpy as np

from neonate.data.cache import cache_folder
from neonate.data.folders import list_folder
from neonate.data.items import Item, Listing, tidy
from neonate.errors import InputError, some


def list_dataset(dataset: Any, name: str = "dataset") -> Listing:
    """A map-style data set of (image, label) pairs. Numbered classes keep their order."""
    lock = Lock()  # Users' data sets are written for one thread a process.

    def picture(index: int) -> Any:
        with lock:
            return dataset[index][0]

    labels = {}
    try:
        for index in range(len(dataset)):
            with suppress(OSError):  # Decoding will fail too, and list it as unreadable.
                labels[index] = np.asarray(dataset[index][1]).item()
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The data must be a path, a name, or a Dataset of (image, label) pairs: {error}."
        ) from error
    names = _class_names(dataset, sorted(set(labels.values())))
    items = [
        Item(f"{name}[{index}]", partial(picture, index), names.get(labels.get(index), ""))
        for index in range(len(dataset))
    ]
    return Listing(items, list(names.values()))


def _class_names(dataset: Any, labels: Sequence[Any]) -> dict[Any, str]:
    while hasattr(dataset, "dataset"):  # a Subset
        dataset = dataset.dataset
    if not hasattr(dataset, "classes") or not all(isinstance(label, int) for label in labels):
        return {label: tidy(str(label)) for label in labels}
    if stray := [label for label in labels if not 0 <= label < len(dataset.classes)]:
        raise InputError(
            f"The Dataset has label {some(stray)}, which is no index into its classes."
        )
    return {label: tidy(str(dataset.classes[label])) for label in labels}


def _from_arrays(name: str, pictures: Any, labels: Sequence[str], split: str) -> list[Item]:
    return [
        Item(f"{name}[{index}]", partial(getitem, pictures, index), label, split)
        for index, label in enumerate(labels)
    ]


def _digits() -> Listing:
    from sklearn.datasets import load_digits

    digits = load_digits()
    pictures = (digits.images * (255 / 16)).round().astype(np.uint8)
    return Listing.of(_from_arrays("digits", pictures, list(map(str, digits.target)), "train"))


def _shapes() -> Listing:
    import torch

    from neonate.synthetic.drawing import Dice, as_pixels
    from neonate.synthetic.shapes import SHAPES, draw_shapes

    images, labels = draw_shapes(Dice(0, torch.device("cpu")), count=2700, side=64)
    names = [SHAPES[label] for label in labels]
    return Listing.of(_from_arrays("shapes", as_pixels(images).numpy(), names, "train"))


def _download(kind: str, **options: Any) -> Any:
    from torchvision import datasets

    try:
        return getattr(datasets, kind)(cache_folder() / "downloads", download=True, **options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Could not download {kind} ({error}). Check the connection, or give a folder."
        ) from error


def _cifar(kind: str) -> Listing:
    items = []
    for split in ("train", "test"):
        part = _download(kind, train=split == "train")
        labels = [part.classes[target] for target in part.targets]
        items += _from_arrays(f"{kind.lower()}/{split}", part.data, labels, split)
    return replace(Listing.of(items), published=True)


def _imagenette() -> Listing:
    _download("Imagenette", size="160px")
    return replace(list_folder(cache_folder() / "downloads" / "imagenette2-160"), published=True)


def _eurosat() -> Listing:
    _download("EuroSAT")
    return list_folder(cache_folder() / "downloads" / "eurosat" / "2750")


NAMED: dict[str, Callable[[], Listing]] = {
    "digits": _digits,
    "shapes": _shapes,
    "cifar10": partial(_cifar, "CIFAR10"),
    "cifar100": partial(_cifar, "CIFAR100"),
    "imagenette": _imagenette,
    "eurosat": _eurosat,
}
