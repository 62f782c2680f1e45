"""Heat maps over the user's images, at their own size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from neonate.data.decoding import UnreadableError, decode, describe
from neonate.development.retina import resize
from neonate.files import write_bytes
from neonate.report.pictures import png, with_heat
from neonate.runs.classifier import Classifier, Prediction
from neonate.runs.heat import heat_maps
from neonate.runs.reading import named_images
from neonate.spec import Size

_LARGEST_PICTURE = 2048**2
_ENDING = ".heat.png"


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    picture: Path | None = None  # None if the image could not be read, as `prediction` says.
    peak: tuple[int, int] | None = None  # x and y, in pixels of the upright image.
    heat: np.ndarray | None = field(default=None, repr=False)  # From 0 to 1, at the model's size.

    def _repr_png_(self) -> bytes | None:
        return self.picture.read_bytes() if self.picture else None


def explanations(classifier: Classifier, images: Any, folder: Path) -> Iterator[Explanation]:
    spec = classifier.spec
    taken = {path.name.removesuffix(_ENDING).casefold() for path in folder.glob(f"*{_ENDING}")}
    for name, source in named_images(images, spec):
        try:
            size = Size(*describe(source, spec.channels)[:2])
            shown = size.times(min(1, (_LARGEST_PICTURE / size.area) ** 0.5))
            pixels, original = (decode(source, each).pixels for each in (spec, spec.at(shown)))
        except UnreadableError as error:
            yield Explanation(Prediction(name, error=str(error)))
            continue
        batch = np.array([pixels])
        (answer,), (heat,) = classifier.answers(batch), heat_maps(classifier, batch)
        path = folder / _unused_name(name, taken)
        write_bytes(path, png(Image.fromarray(with_heat(original, heat))))
        y, x = divmod(int(resize(heat[None, None], *shown).argmax()), shown.width)
        peak = x * size.width // shown.width, y * size.height // shown.height
        yield Explanation(Prediction(name, **answer), path, peak, heat.numpy())


def _unused_name(name: str, taken: set[str]) -> str:
    """Images in different folders often share a name, and no file is replaced."""
    stem = re.sub(r"[^\w.-]+", "", Path(name).stem)[:60]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    taken.add((free := next(each for each in names if each.casefold() not in taken)).casefold())
    return free + _ENDING
