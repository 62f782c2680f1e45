"""Photographs with edge maps, in the layout of the BIPED data set."""

from pathlib import Path

import numpy as np
from PIL import Image

from neonate.data.decoded_sets import decode_all
from neonate.data.images import Images
from neonate.data.items import Item
from neonate.data.sources import find_images
from neonate.errors import InputError
from neonate.spec import ImageSpec


def read_edge_split(root: Path, split: str, spec: ImageSpec) -> tuple[Images, np.ndarray]:
    """The photographs under `imgs/<split>`, and their maps (N, 1, side, side) as booleans."""
    folder = next((each.parent for each in root.glob("**/edge_maps") if each.is_dir()), None)
    if folder is None or not (folder / "imgs" / split).is_dir():
        raise InputError(
            f"'{root}' is not in BIPED's layout. It needs imgs/{split} beside edge_maps/{split}."
        )
    photos = list(find_images(folder / "imgs" / split))
    if not photos:
        raise InputError(f"There are no images in '{folder / 'imgs' / split}'.")
    decoded = decode_all([Item(str(path), path, "", split) for path in photos], spec, survey=False)
    for skipped in decoded.unreadable:
        raise InputError(f"Cannot read '{skipped.path}': {skipped.reason}.")
    maps = [folder / "edge_maps" / path.relative_to(folder / "imgs") for path in photos]
    return decoded.images, np.stack(
        [_read_map(path.with_suffix(".png"), spec.width) for path in maps]
    )


def _read_map(path: Path, side: int) -> np.ndarray:
    """A pixel is an edge if a line runs about half-way across it, so lines stay thin and whole."""
    try:
        with Image.open(path) as picture:
            lines = Image.fromarray((np.asarray(picture.convert("L")) > 127).astype(np.float32))
    except OSError as error:
        raise InputError(f"Cannot read the edge map '{path}': {error}.") from None
    cover = np.asarray(lines.resize((side, side), Image.Resampling.BOX))
    return cover[None] >= 0.5 * min(1, side / min(lines.size))
