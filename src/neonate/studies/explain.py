"""Heat maps over the user's images, at their own size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from torch import Tensor

from neonate.data.decoding import UnreadableError, decode, describe
from neonate.data.parallel import in_parallel
from neonate.development.retina import resize
from neonate.files import write_bytes
from neonate.report.pictures import png, with_heat
from neonate.runs.classifier import Classifier, Prediction
from neonate.runs.heat import heat_maps
from neonate.runs.reading import named_images
from neonate.spec import ImageSpec, Size
from neonate.tasks.base import Answer

_LARGEST_PICTURE = 2048**2
_MOST_AT_ONCE = 16  # Each is held at the size of its picture.
_ENDING = ".heat.png"


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    picture: Path | None = None  # None if the image could not be read, as `prediction` says.
    peak: tuple[int, int] | None = None  # x and y, in pixels of the upright image.
    heat: np.ndarray | None = field(default=None, repr=False)  # From 0 to 1, at the model's size.

    def _repr_png_(self) -> bytes | None:
        return self.picture.read_bytes() if self.picture else None


class _Decoded(NamedTuple):
    size: Size  # Of the upright image.
    pixels: np.ndarray  # As the model takes them.
    shown: np.ndarray


def explanations(classifier: Classifier, images: Any, folder: Path) -> Iterator[Explanation]:
    taken = {path.name.removesuffix(_ENDING).casefold() for path in folder.glob(f"*{_ENDING}")}
    named = named_images(images, classifier.spec)
    while some := list(islice(named, min(_MOST_AT_ONCE, classifier.batch_size))):
        decoded = list(in_parallel(lambda each: _decoded(each[1], classifier.spec), some))
        drawn = _drawn(classifier, [each for each in decoded if not isinstance(each, str)])
        for (name, _), each in zip(some, decoded, strict=True):
            if isinstance(each, str):
                yield Explanation(Prediction(name, error=each))
                continue
            answer, heat, (picture, peak) = next(drawn)
            write_bytes(path := folder / _unused_name(name, taken), picture)
            yield Explanation(Prediction(name, **answer), path, peak, heat.numpy())


def _decoded(source: Any, spec: ImageSpec) -> _Decoded | str:
    """Or the reason why it cannot be."""
    try:
        size = Size(*describe(source, spec.channels)[:2])
        shown = size.times(min(1, (_LARGEST_PICTURE / size.area) ** 0.5))
        return _Decoded(size, *(decode(source, each).pixels for each in (spec, spec.at(shown))))
    except UnreadableError as error:
        return str(error)


def _drawn(
    classifier: Classifier, images: list[_Decoded]
) -> Iterator[tuple[Answer, Tensor, tuple[bytes, tuple[int, int]]]]:
    batch = np.array([each.pixels for each in images])
    answers, heat = classifier.answers(batch), heat_maps(classifier, batch)
    pictures = in_parallel(lambda row: _picture(images[row], heat[row]), range(len(images)))
    yield from zip(answers, heat, pictures, strict=True)


def _picture(image: _Decoded, heat: Tensor) -> tuple[bytes, tuple[int, int]]:
    """A PNG, and the place of the peak."""
    height, width = image.shown.shape[:2]
    y, x = divmod(int(resize(heat[None, None], height, width).argmax()), width)
    peak = x * image.size.width // width, y * image.size.height // height
    return png(Image.fromarray(with_heat(image.shown, heat))), peak


def _unused_name(name: str, taken: set[str]) -> str:
    """Images in different folders often share a name, and no file is replaced."""
    stem = re.sub(r"[^\w.-]+", "", Path(name).stem)[:60]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    taken.add((free := next(each for each in names if each.casefold() not in taken)).casefold())
    return free + _ENDING
