"""An edge map for each image, as in the first phase of DPT."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.data.edge_maps import read_edge_split
from neonate.data.images import Images
from neonate.errors import InputError
from neonate.models.heads import HeadShape
from neonate.recipe.schema import Augment, DataSettings, Phase, Recipe
from neonate.spec import ImageSpec
from neonate.synthetic.drawing import Drawing
from neonate.tasks.base import Metric, Task

_THRESHOLD = 0.3


class Edges(Task):
    """Its score is a boundary F-score that forgives an edge that is one pixel off."""

    name = "edges"
    metric = Metric("f_score", "Boundary F-score")
    reads_maps = True
    outputs = 1  # For each pixel.

    @classmethod
    def for_generated(cls, phase: Phase, recipe: Recipe) -> Task:
        if phase.source != "scenes":
            raise InputError("Task 'edges' needs source 'scenes', which data.edges may replace.")
        if phase.augment != Augment() or recipe.margin > 1:
            raise InputError("Task 'edges' takes no augment settings, and needs margin = 1.")
        return cls()

    def drawn_targets(self, drawing: Drawing) -> Tensor:
        """True where the region differs from that of the next pixel right or down."""
        assert drawing.regions is not None
        padded = F.pad(drawing.regions, (0, 1, 0, 1), mode="replicate")
        return (drawing.regions != padded[..., 1:, :-1]) | (drawing.regions != padded[..., :-1, 1:])

    def stored_images(
        self, settings: DataSettings, spec: ImageSpec
    ) -> list[tuple[Images, Tensor]] | None:
        if not settings.edges:
            return None
        splits = [read_edge_split(Path(settings.edges), name, spec) for name in ("train", "test")]
        return [(images, torch.from_numpy(maps)) for images, maps in splits]

    def build_head(self, shape: HeadShape) -> nn.Module:
        return _Decoder(shape.features[0], shape.features[1], shape.outputs)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        losses = F.binary_cross_entropy_with_logits(outputs, targets.float(), reduction="none")
        return losses.mean((1, 2, 3))

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        found, true = (outputs.sigmoid() > _THRESHOLD).float(), targets.float()
        near_true, near_found = F.max_pool2d(true, 3, 1, 1), F.max_pool2d(found, 3, 1, 1)
        return torch.cat([found * near_true, found, true * near_found, true], 1).sum((2, 3))

    def score(self, mean_tallies: Sequence[float]) -> float:
        right, found, recalled, true = mean_tallies
        if not right or not recalled:
            return 0.0
        return 2 / (found / right + true / recalled)

    def examples(self, images: Tensor, targets: Tensor, outputs: Tensor) -> dict[str, Tensor]:
        return {"image": images, "true edges": targets, "predicted": outputs.sigmoid()}


class _Decoder(nn.Module):
    """Transposed convolutions from the feature maps up to one logit a pixel."""

    def __init__(self, channels: int, map_side: int, side: int) -> None:
        super().__init__()
        self.side = side
        self.layers = nn.Sequential()
        while map_side * 1.5 <= side:
            self.layers.extend([nn.ConvTranspose2d(channels, 32, 4, 2, 1), nn.ReLU()])
            channels, map_side = 32, map_side * 2
        self.layers.append(nn.Conv2d(channels, 1, 3, padding=1))

    def forward(self, maps: Tensor, flips: Tensor) -> Tensor:
        logits = self.layers(maps)
        if logits.shape[-1] == self.side:
            return logits
        return F.interpolate(logits, self.side, mode="bilinear")


TASK = Edges
