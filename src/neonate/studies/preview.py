"""What a recipe would show the network, without training."""

from os import PathLike
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from neonate.data.decode import UnreadableError, decode, native_side
from neonate.data.images import spread
from neonate.data.sources import Data, is_image_name, list_data
from neonate.errors import InputError
from neonate.models.network import as_batch
from neonate.pipeline.sizing import spec_for
from neonate.recipe.defaults import GENERATED_SIDE
from neonate.recipe.schema import Recipe
from neonate.report.pictures import sheet, stage_strips
from neonate.runs.start import choose_start
from neonate.synthetic.generator import Generator
from neonate.tasks import task_named

_COLUMNS = 8


def preview_sheet(data: Data | None, recipe: Recipe) -> Image.Image:
    """A row for each stage of each phase. Phases on given images need `data`."""
    sources = [] if data is None else _sample(data, recipe)
    try:
        typical = float(np.median([native_side(source) for source in sources] or [GENERATED_SIDE]))
        size = spec_for(recipe, choose_start(recipe), typical).size
        given = _decoded(sources, size.times(recipe.margin).width)
    except UnreadableError as error:
        raise InputError(f"Cannot read an image of '{data}': {error}.") from None

    strips = []
    for phase in recipe.phases:
        prefix = f"{phase.name}, " if len(recipe.phases) > 1 else ""
        if phase.source != "given":
            task = task_named(phase.task).for_generated(phase, recipe)
            side = size.times(recipe.margin).width
            generator = Generator(phase, side, recipe.seed, torch.device("cpu"))
            pixels, targets = generator.draw(3 * _COLUMNS, recipe.seed, task.drawn_targets)
            first, *more = as_batch(pixels).split(_COLUMNS)
            strips += stage_strips(first, phase.schedule, size, prefix)
            if task.reads_maps:
                strips.append((f"{prefix}target", targets[:_COLUMNS].float()))
            else:
                strips += [(f"{prefix}more images", images) for images in more]
        elif given is not None:
            strips += stage_strips(given, phase.schedule, size, prefix)
    if not strips:
        raise InputError("This recipe trains on your images. Give DATA or an image to preview.")
    return sheet(strips, tile=128)


def _sample(data: Data, recipe: Recipe) -> list[object]:
    if isinstance(data, str | PathLike) and is_image_name(str(data)):
        return [Path(data)]
    items = list_data(data, recipe.data).items
    items = sorted(
        [each for each in items if each.split == "train"] or items, key=lambda each: each.label
    )
    return [items[index].source for index in spread(len(items), _COLUMNS)]


def _decoded(sources: list[object], side: int) -> Tensor | None:
    if not sources:
        return None
    return as_batch(torch.from_numpy(np.stack([decode(each, side, {}).pixels for each in sources])))
