"""What the loop asks of every task, and what a run asks of a task on the user's labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from torch import Tensor, nn

from neonate.errors import InputError
from neonate.models.heads import DenseHead, HeadShape, NoHead
from neonate.text import percent

if TYPE_CHECKING:  # `predict` does without these imports.
    from neonate.data.images import Images
    from neonate.recipe.schema import DataSettings, Phase, Recipe
    from neonate.spec import ImageSpec
    from neonate.synthetic.drawing import Drawing
    from neonate.tasks.exhibits import Exhibit

Answer = dict[str, Any]  # For one image: the fields that `predict` gives.
Scores = dict[str, Any]


@dataclass(frozen=True)
class Metric:
    """The one score that learning curves follow and studies compare."""

    key: str
    title: str
    is_share: bool = True  # From 0 to 1, and better when higher. Otherwise it is an error.

    def shown(self, value: float) -> str:
        return percent(value) if self.is_share else f"{value:.4g}"


class Task(ABC):
    """Targets, a head, a loss and a score."""

    name: ClassVar[str]
    metric: ClassVar[Metric]
    reads_maps: ClassVar[bool] = False  # Its head takes feature maps, not one vector an image.
    outputs: int  # How many numbers the head gives for an image.

    @classmethod
    def for_generated(cls, phase: Phase, recipe: Recipe) -> Task:
        """The task of a phase whose source is not the user's images."""
        raise InputError(f"Task '{cls.name}' needs your own images: set source = 'given'.")

    def drawn_targets(self, drawing: Drawing) -> Tensor:
        raise NotImplementedError

    def stored_images(
        self, settings: DataSettings, spec: ImageSpec
    ) -> list[tuple[Images, Tensor]] | None:
        """Training and evaluation images, with targets, to use in place of generated ones."""
        return None

    def build_head(self, shape: HeadShape) -> nn.Module:
        return NoHead() if shape.kind == "none" else DenseHead(shape)

    @abstractmethod
    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """One loss an image."""

    @abstractmethod
    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """(images, any): amounts whose means over images give the metric."""

    def score(self, mean_tallies: Sequence[float]) -> float:
        return mean_tallies[0]

    def difficulty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """How far each image is from being learned, from 0 to 1. `focus` draws by it."""
        return 1 - torch.exp(-self.losses(outputs, targets))

    def examples(self, images: Tensor, targets: Tensor, outputs: Tensor) -> dict[str, Tensor]:
        """Captioned rows of pictures for the report, where the outputs are maps."""
        return {}


class LabelTask(Task):
    """A task on the user's labels. Its `settings` rebuild it from a saved run."""

    reads: ClassVar[str]  # How a label's text is read: as "classes", "tags" or a "number".
    picks_largest: ClassVar[bool] = False  # Its answer is the output with the highest score.
    can_be_balanced: ClassVar[bool] = True
    # What is named or measured may be a small part of the image, which the early groups see best.
    pools_every_group: ClassVar[bool] = False
    least_side: ClassVar[int] = 0  # Of an automatic size, if the images have so many pixels.

    def __init__(self, names: Sequence[str], smoothing: float = 0.0) -> None:
        self.names, self.smoothing, self.outputs = list(names), smoothing, len(names)

    @classmethod
    def for_labels(cls, names: Sequence[str], labels: Sequence[str], smoothing: float) -> Self:
        """`labels` are the training images', and `names` the classes or tags among them."""
        return cls(names, smoothing)

    def settings(self) -> dict[str, Any]:
        """Keywords for the constructor, beyond the names."""
        return {}

    @classmethod
    def calibration_images(cls, count: int) -> float:
        """How many of `count` training images to keep from the network, for `calibrate`."""
        return 0

    def evidence(self, outputs: Tensor, labels: Sequence[str]) -> Tensor:
        """A row for `calibrate`, for each image that the network did not learn from."""
        return outputs.new_zeros(len(labels), 0)

    def calibrate(self, evidence: Tensor | None) -> None:
        """Adjust `settings`, so that the answers are as sure as they should be."""
        return

    def allow_for_guesses(self, checked: tuple[Tensor, Tensor] | None) -> None:
        """Adjust `settings` for a network that has learned its own guesses, wrong ones too."""
        return

    def doubts(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Above 0 where the outputs speak against a label, and higher the more they do."""
        return self.losses(outputs, targets) - 1

    def uncertainty(self, outputs: Tensor) -> Tensor:
        """From 0 to 1: how much a label would tell. By default outputs say yes or no."""
        return 1 - (2 * outputs.sigmoid() - 1).abs().amin(1)

    def support(self, outputs: Tensor) -> Tensor:
        """A weight for each output, such that their weighted sum is what speaks for the answer."""
        return torch.ones_like(outputs)

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]:
        """Of a table of predictions, between path and error."""

    @abstractmethod
    def targets(self, labels: Sequence[str]) -> Tensor:
        """A row an image."""

    @abstractmethod
    def results(self, outputs: Tensor) -> dict[str, Tensor]:
        """What the model gives, by name. An ONNX file gives the same."""

    @abstractmethod
    def answers(self, results: dict[str, Tensor]) -> list[Answer]: ...

    @abstractmethod
    def cells(self, answer: Answer) -> dict[str, Any]:
        """An answer under `columns`. The first is written as a label would be."""

    def as_label(self, answer: Answer) -> str:
        return str(self.cells(answer)[self.columns[0]])

    @abstractmethod
    def scores(self, labels: Sequence[str], answers: Sequence[Answer]) -> Scores:
        """For `summary.json` and `evaluate`. They include the metric."""

    @abstractmethod
    def wrongness(self, label: str, answer: Answer) -> float:
        """0 for a right answer, and more the more it deserves a look."""

    @classmethod
    @abstractmethod
    def score_lines(cls, scores: Scores, scored_on: str) -> list[str]:
        """The scores in words. `scored_on` is such as "30 images from the test split"."""

    @abstractmethod
    def exhibits(
        self, labels: Sequence[str], answers: Sequence[Answer], scores: Scores
    ) -> list[Exhibit]: ...
