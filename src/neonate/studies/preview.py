"""What a recipe would show the network, without training."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from neonate.data.decoding import UnreadableError, decode, fit_levels
from neonate.data.images import spread
from neonate.data.items import Item
from neonate.data.selection import sample_shapes
from neonate.data.sources import Data, is_image_name, list_data
from neonate.errors import InputError, some
from neonate.models.network import as_batch
from neonate.pipeline.inputs import reading_for
from neonate.pipeline.sizing import first_spec
from neonate.recipe.schema import Recipe
from neonate.report.pictures import sheet, stage_strips
from neonate.runs.start import choose_start
from neonate.spec import ImageSpec
from neonate.synthetic.generator import Generator
from neonate.tasks import task_named
from neonate.training.pools import task_name
from neonate.training.sight import check_retina

_COLUMNS = 8


def items_to_preview(data: Data | None, recipe: Recipe) -> list[Item]:
    """Every image that the data names, with or without a label."""
    if data is None:
        return []
    if isinstance(data, str | PathLike) and is_image_name(str(data)):
        return [Item(str(data), Path(data), "")]
    listing = list_data(data, recipe.data, reading_for(recipe))
    return listing.items + [Item(x.path, Path(x.path), "", "skipped") for x in listing.skipped]


def preview_sheet(items: Sequence[Item], recipe: Recipe) -> Image.Image:
    """A row for each stage of each phase. Phases on given images need `items`."""
    items = [item for item in items if item.split == "train"] or items
    seen = first_spec(recipe, choose_start(recipe), sample_shapes(items))
    spec, size = seen.at(seen.size.times(recipe.margin)), seen.size
    strips = []
    for phase in recipe.phases:
        check_retina(phase)
        prefix = f"{phase.name}, " if len(recipe.phases) > 1 else ""
        if phase.source != "given":
            task = task_named(task_name(phase)).for_generated(phase, recipe)
            generator = Generator(phase, spec.width, recipe.seed, torch.device("cpu"))
            pixels, targets = generator.draw(3 * _COLUMNS, recipe.seed, task.drawn_targets)
            first, *more = as_batch(pixels).split(_COLUMNS)
            strips += stage_strips(first, phase, size, prefix)
            if task.reads_maps:
                strips.append((f"{prefix}target", targets[:_COLUMNS].float()))
            else:
                strips += [(f"{prefix}more images", images) for images in more]
        elif items:
            strips += stage_strips(_sample(items, spec), phase, size, prefix)
    if not strips:
        raise InputError("This recipe trains on your images. Give DATA or an image to preview.")
    return sheet(strips, tile=128)


def _sample(items: Sequence[Item], spec: ImageSpec) -> Tensor:
    """Some images across the labels, on a scale fitted to them alone."""
    ordered = sorted(items, key=lambda item: item.label)
    sample = [ordered[index] for index in spread(len(items), _COLUMNS)]
    try:
        extents = [decode(item.source, spec, identify=True).extent for item in sample]
        deep = [each for each in extents if each]
        spec = replace(spec, levels=fit_levels(deep, stretch=len(deep) > len(sample) / 2))
        pixels = [decode(item.source, spec).pixels for item in sample]
    except UnreadableError as error:
        names = some((item.path for item in sample), _COLUMNS)
        raise InputError(f"Cannot read one of {names}: {error}.") from None
    return as_batch(torch.from_numpy(np.stack(pixels)))
