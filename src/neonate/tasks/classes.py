"""One class an image."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.errors import some
from neonate.tasks.base import Answer, LabelTask, Metric, Scores, Task
from neonate.tasks.calibration import Reliability, fitted_temperature
from neonate.tasks.curves import trust_curves, two_class_curves
from neonate.tasks.exhibits import Exhibit, Matrix, Table
from neonate.text import percent

if TYPE_CHECKING:
    from neonate.recipe.schema import Phase, Recipe
    from neonate.synthetic.drawing import Drawing

_ACCURACY = Metric("accuracy", "Accuracy")
_LARGEST_MATRIX = 40
_SURER_AT_THE_CHECK, _SURER_AFTER_IT = 1.2, 1.1  # Than with labels alone, from learning guesses.
_BEYOND_CHANCE = 1.2  # The few images of a check move a fit this far by luck alone.


class Classes(LabelTask):
    name = reads = "classes"
    metric = _ACCURACY
    columns = ("label", "probability")
    picks_largest = True

    def __init__(
        self, names: Sequence[str], smoothing: float = 0.0, temperature: float = 1.0
    ) -> None:
        super().__init__(names, smoothing)
        self.temperature = temperature

    def settings(self) -> dict[str, Any]:
        return {"smoothing": self.smoothing, "temperature": self.temperature}

    def evidence(self, outputs: Tensor, labels: Sequence[str]) -> Tensor:
        return torch.cat([self.targets(labels)[:, None], outputs], 1)

    def calibrate(self, evidence: Tensor | None) -> None:
        # Label smoothing makes a network too modest, by much the same amount on any data.
        self.temperature = max(0.5, 1 - 1.7 * self.smoothing)
        if evidence is not None:
            self._fit_temperature(evidence[:, 1:], evidence[:, 0].long())

    def allow_for_guesses(self, checked: tuple[Tensor, Tensor] | None) -> None:
        usual = self.temperature = _SURER_AT_THE_CHECK * self.temperature
        if checked:
            self._fit_temperature(*checked)
        is_hard = self.temperature > _BEYOND_CHANCE * usual
        self.temperature = round(_SURER_AFTER_IT * self.temperature if is_hard else usual, 3)

    def _fit_temperature(self, outputs: Tensor, targets: Tensor) -> None:
        self.temperature = fitted_temperature(
            self.temperature, lambda each: F.cross_entropy(outputs / each, targets, reduction="sum")
        )

    @classmethod
    def for_generated(cls, phase: Phase, recipe: Recipe) -> Task:
        return _DrawnClasses(phase)

    def targets(self, labels: Sequence[str]) -> Tensor:
        number = {name: index for index, name in enumerate(self.names)}
        return torch.tensor([number[label] for label in labels], dtype=torch.int64)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(outputs, targets, reduction="none", label_smoothing=self.smoothing)

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs.argmax(1) == targets).float()[:, None]

    def difficulty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        best_possible = 1 - self.smoothing * (1 - 1 / self.outputs)
        reached = outputs.softmax(1).gather(1, targets[:, None])[:, 0]
        return (1 - reached / best_possible).clamp(min=0)

    def results(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"probabilities": (outputs / self.temperature).softmax(1)}

    def answers(self, results: dict[str, Tensor]) -> list[Answer]:
        best = zip(*(each.tolist() for each in results["probabilities"].max(1)), strict=True)
        return [{"label": self.names[index], "probability": share} for share, index in best]

    def cells(self, answer: Answer) -> dict[str, Any]:
        return {column: answer[column] for column in self.columns}

    def wrongness(self, label: str, answer: Answer) -> float:
        return answer["probability"] * (answer["label"] != label)

    def doubts(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return outputs.amax(1) - outputs.gather(1, targets[:, None])[:, 0]

    def uncertainty(self, outputs: Tensor) -> Tensor:
        best, second = self.results(outputs)["probabilities"].topk(2).values.unbind(1)
        return 1 - (best - second)

    def support(self, outputs: Tensor) -> Tensor:
        return F.one_hot(outputs.argmax(1), self.outputs) - 1 / self.outputs

    def scores(self, labels: Sequence[str], answers: Sequence[Answer]) -> Scores:
        truth = self.targets(labels).numpy()
        predicted = self.targets([each["label"] for each in answers]).numpy()
        # Importing scikit-learn for these would add a second to every run.
        images, claims, hits = (
            np.bincount(each, minlength=self.outputs)
            for each in (truth, predicted, truth[truth == predicted])
        )
        with np.errstate(invalid="ignore"):
            precision, recall, f1 = hits / claims, hits / images, 2 * hits / (claims + images)
        right = int(hits.sum())
        return {
            "accuracy": right / len(truth),
            "accuracy_interval": wilson_interval(right, len(truth)),
            "balanced_accuracy": float(np.nanmean(recall)),
            "macro_f1": float(f1[images > 0].mean()),
            "calibration_error": Reliability.of(*_claims(labels, answers)).error,
            "largest_class_accuracy": int(images.max()) / len(truth),
            "weakest_class": self.names[np.nanargmin(recall)],
            "per_class": {
                name: {
                    "images": int(images[index]),
                    "recall": known(recall[index]),
                    "precision": known(precision[index]),
                }
                for index, name in enumerate(self.names)
            },
        }

    @classmethod
    def score_lines(cls, scores: Scores, scored_on: str) -> list[str]:
        low, high = scores["accuracy_interval"]
        weakest = scores["per_class"][scores["weakest_class"]]
        lines = [
            f"Accuracy {percent(scores['accuracy'])} (95% interval {percent(low)} to "
            f"{percent(high)}) on {scored_on}.",
            f"Balanced accuracy {percent(scores['balanced_accuracy'])}. Always guessing the "
            f"largest class would score {percent(scores['largest_class_accuracy'])}.",
            f"Weakest class: {some([scores['weakest_class']])}, {percent(weakest['recall'])} of "
            f"{weakest['images']} right.",
        ]
        if "calibration_error" in scores:
            lines.append(
                f"The probabilities are off by {percent(scores['calibration_error'])} on average."
            )
        if scores["accuracy"] - scores["balanced_accuracy"] > 0.05:
            lines.append("Small classes do much worse than large ones: go by balanced accuracy.")
        if low <= scores["largest_class_accuracy"]:
            lines.append("This is not clearly better than guessing.")
        return lines

    def exhibits(
        self, labels: Sequence[str], answers: Sequence[Answer], scores: Scores
    ) -> list[Exhibit]:
        pairs = Counter(zip(labels, (each["label"] for each in answers), strict=True))
        by_class = scores_by_name("class", scores, ("recall", "precision"))
        curves = [trust_curves(*_claims(labels, answers))]
        if len(set(labels)) == self.outputs == 2:
            curves.append(two_class_curves(self.names[1], labels, answers))
        if self.outputs <= _LARGEST_MATRIX:
            counts = [[pairs[true, guess] for guess in self.names] for true in self.names]
            return [Matrix("Confusion matrix", self.names, counts), by_class, *curves]
        errors = [(*pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]]
        header = ["true", "predicted", "images"]
        return [Table("Commonest confusions", header, errors[:_LARGEST_MATRIX]), by_class, *curves]


class _DrawnClasses(Task):
    """The labels of generated images, each with a softmax of its own. Accuracy is the first's."""

    name = "classes"
    metric = _ACCURACY

    def __init__(self, phase: Phase) -> None:
        from neonate.synthetic.generator import label_kinds

        self._kinds, self._smoothing = label_kinds(phase), phase.label_smoothing
        self._counts = [kind.classes for kind in self._kinds]
        self.outputs = sum(self._counts)

    def drawn_targets(self, drawing: Drawing) -> Tensor:
        return torch.stack([drawing.labels[kind.name] for kind in self._kinds], 1)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        parts = zip(outputs.split(self._counts, 1), targets.unbind(1), self._kinds, strict=True)
        return torch.stack(
            [
                kind.weight
                * F.cross_entropy(part, labels, reduction="none", label_smoothing=self._smoothing)
                for part, labels, kind in parts
            ]
        ).sum(0)

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs[:, : self._counts[0]].argmax(1, keepdim=True) == targets[:, :1]).float()


def _claims(labels: Sequence[str], answers: Sequence[Answer]) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's probability, and whether it was right."""
    is_right = [each["label"] == label for each, label in zip(answers, labels, strict=True)]
    return np.array([each["probability"] for each in answers]), np.array(is_right)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    half = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5
    low, high = ((successes + z**2 / 2 + each) / (trials + z**2) for each in (-half, half))
    return low if successes else 0.0, high if successes < trials else 1.0


def known(score: float) -> float | None:
    """JSON has no NaN."""
    return None if np.isnan(score) else float(score)


def scores_by_name(noun: str, scores: Scores, keys: Sequence[str]) -> Table:
    header = [noun, "training images", "evaluation images", *(k.replace("_", " ") for k in keys)]
    rows = [
        [name, each["train_images"], each["images"], *(percent(each[key]) for key in keys)]
        for name, each in scores["per_class"].items()
    ]
    return Table(f"Scores by {noun}", header, rows)


TASK = Classes
