"""Data sets known by name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from neonate.data.items import Item, Listing
from neonate.data.sources.downloads import downloaded
from neonate.data.sources.source import Data, Request
from neonate.data.sources.tree import find_images


def named_set(data: Data, request: Request) -> Listing | None:
    if not isinstance(data, str):
        return None
    request.refuse_columns()
    request.refuse_pattern()
    return NAMED[data]()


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


def _from_folders(folder: Path, split: str) -> list[Item]:
    return [Item(str(file), file, file.parent.name, split) for file in find_images(folder)]


def _torchvision(kind: str, root: Path, **options: Any) -> Any:
    from torchvision import datasets

    return getattr(datasets, kind)(root, download=True, **options)


def _cifar(kind: str) -> Listing:
    root = downloaded(kind.lower(), partial(_torchvision, kind, train=False))
    items = []
    for split in ("train", "test"):
        part = _torchvision(kind, root, train=split == "train")
        labels = [part.classes[target] for target in part.targets]
        items += _from_arrays(f"{kind.lower()}/{split}", part.data, labels, split)
    return replace(Listing.of(items), published=True)


def _imagenette() -> Listing:
    root = downloaded("imagenette", partial(_torchvision, "Imagenette", size="160px"))
    root /= "imagenette2-160"
    items = _from_folders(root / "train", "train") + _from_folders(root / "val", "val")
    return replace(Listing.of(items), published=True)


def _eurosat() -> Listing:
    root = downloaded("eurosat", partial(_torchvision, "EuroSAT"))
    return Listing.of(_from_folders(root / "eurosat" / "2750", "train"))


NAMED: dict[str, Callable[[], Listing]] = {
    "digits": _digits,
    "shapes": _shapes,
    "cifar10": partial(_cifar, "CIFAR10"),
    "cifar100": partial(_cifar, "CIFAR100"),
    "imagenette": _imagenette,
    "eurosat": _eurosat,
}
