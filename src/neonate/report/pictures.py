"""Contact sheets: what the network sees at each stage, its filters, a task's examples."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from neonate.data.decoding import visible
from neonate.data.images import spread
from neonate.development.retina import resize
from neonate.development.schedule import State
from neonate.models.network import centre_crop
from neonate.recipe.schema import Phase
from neonate.spec import Size
from neonate.synthetic.drawing import as_pixels
from neonate.training.sight import as_seen

Strip = tuple[str, Tensor]  # A caption, and a float batch to show in a row.
_GAP, _CAPTION = 4, 18


def stage_strips(images: Tensor, phase: Phase, size: Size, prefix: str = "") -> list[Strip]:
    """The images as the retina gives them at the start of each stage."""
    images, schedule = centre_crop(images, size), phase.schedule
    moments = {f"stage {n}": start for n, start in enumerate(schedule.starts[:-1], 1)}
    strips = []
    for name, progress in moments.items():
        state = schedule.at(progress)
        name += " (only from scratch)" * schedule.stages[state.stage].scratch_only
        strips.append(
            (
                f"{prefix}{name}, from {progress:.0%}: {describe(state, size)}",
                as_seen(images, state, phase),
            )
        )
    return strips


def describe(state: State, size: Size) -> str:
    parts = [f"{size.times(state.size)} px"]
    for name in ("saturation", "contrast", "blur", "months", "grown", "frozen", "kernel"):
        if (value := getattr(state, name)) != getattr(State(), name):
            parts.append(f"{name} {value if isinstance(value, str) else format(value, '.3g')}")
    return ", ".join(parts + [f"{name} {value:.3g}" for name, value in state.own.items()])


def filter_strip(name: str, filters: Tensor) -> Strip:
    """Each filter on its own scale, with zero as mid-grey."""
    filters = filters.float() if filters.shape[1] == 3 else filters.float().mean(1, keepdim=True)
    return name, 0.5 + filters / (2 * filters.abs().amax((1, 2, 3), keepdim=True) + 1e-12)


def sheet(strips: Sequence[Strip], tile: int = 96) -> Image.Image:
    """Each image gets about `tile` squared pixels. Small ones are not smoothed, so pixels show."""
    shape = Size(*strips[0][1].shape[-2:])
    size = shape.times(tile / shape.area**0.5)
    # Wide images go fewer to a row.
    columns = max(1, max(len(images) for _, images in strips) * tile // max(tile, size.width))
    pitch = size.height + _CAPTION + _GAP
    extent = max(columns * (size.width + _GAP), 480), len(strips) * pitch
    canvas = Image.new("RGB", extent, "white")
    for row, (caption, images) in enumerate(strips):
        ImageDraw.Draw(canvas).text((0, row * pitch + 2), caption, "black", font_size=12)
        images = images[spread(len(images), columns)]
        if images.shape[-1] > size.width:
            images = resize(images, *size)
        for column, pixels in enumerate(visible(as_pixels(images).cpu().numpy())):
            picture = Image.fromarray(pixels).resize(size[::-1], Image.Resampling.NEAREST)
            canvas.paste(picture, (column * (size.width + _GAP), row * pitch + _CAPTION))
    return canvas


def thumbnail(pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(visible(pixels))
    picture.thumbnail((320, 320))
    return picture


def with_heat(pixels: np.ndarray, heat: Tensor) -> np.ndarray:
    """RGB pixels, dimmed where `heat` is low and glowing where it is high."""
    level = resize(heat[None, None], *pixels.shape[:2])[0, 0].numpy()[..., None]
    glow = 255 * np.clip(3 * level - np.array([0, 1.3, 2.6], np.float32), 0, 1)
    share = 0.65 * np.clip(2 * level, 0, 1)
    return (visible(pixels) * 0.6 * (1 - share) + glow * (share + 0.2 * level)).astype(np.uint8)


def example_sheet(rows: Mapping[str, Tensor]) -> Image.Image:
    return sheet(sorted(rows.items()), tile=144)


def png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def data_uri(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
