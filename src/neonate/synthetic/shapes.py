"""Nine flat shapes, drawn by the rules of El Korchi and Ghanou's data set."""

from math import pi

import torch
from torch import Tensor

from neonate.synthetic.drawing import Dice, coordinates

_CORNERS = {
    "triangle": 3,
    "square": 4,
    "pentagon": 5,
    "hexagon": 6,
    "heptagon": 7,
    "octagon": 8,
    "nonagon": 9,
    "circle": 720,
    "star": 5,
}
SHAPES = list(_CORNERS)


def draw_shapes(dice: Dice, count: int, side: int) -> tuple[Tensor, Tensor]:
    """Images of one filled shape each, never clipped, and their indices in `SHAPES`."""
    labels = dice.integers(len(SHAPES), count)
    half_sector = pi / torch.tensor(list(_CORNERS.values()), device=dice.device)[labels]
    # The angle from a corner to its edge's normal. A star's edges skip a corner.
    normal = half_sector * (1 + (labels == SHAPES.index("star")))
    half_sector, normal = half_sector.view(-1, 1, 1), normal.view(-1, 1, 1)

    radius = dice.uniform(0.1, 0.75, count, 1, 1)  # 10 to 75 px in a 200 px image
    centre = dice.uniform(-1, 1, count, 2, 1, 1) * (1 - radius[:, None] - 3 / side)
    x, y = (coordinates(side, dice.device) - centre).unbind(1)
    angle = torch.atan2(y, x) + dice.uniform(0, 2 * pi, count, 1, 1)
    from_corner = (angle % (2 * half_sector) - half_sector).abs()
    outside = torch.hypot(x, y) * (from_corner - normal).cos() - radius * normal.cos()
    cover = (0.5 - outside * side / 2).clamp(0, 1)[:, None]
    background, fill = dice.uniform(0, 1, 2, count, 3, 1, 1)
    return background.lerp(fill, cover), labels
