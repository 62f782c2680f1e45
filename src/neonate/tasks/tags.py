"""Any number of tags an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.data.items import TAG_SEPARATOR
from neonate.data.labels import names_in
from neonate.errors import some
from neonate.tasks.base import Answer, LabelTask, Metric, Scores
from neonate.tasks.calibration import Reliability, fitted_temperature
from neonate.tasks.classes import known, scores_by_name
from neonate.tasks.curves import reliability_curve
from neonate.tasks.exhibits import Curves, Exhibit
from neonate.text import percent

# Fixed, so that no image chooses it. A tag's F1 is best at a threshold of half that F1 (Lipton et
# al. 2014), and the hard tags, with an F1 near 0.6, are those on which the threshold tells.
_THRESHOLD = 0.3


class Tags(LabelTask):
    name = reads = "tags"
    metric = Metric("macro_f1", "Macro F1")
    pools_every_group, least_side = True, 160

    def __init__(
        self, names: Sequence[str], smoothing: float = 0.0, temperature: float | None = None
    ) -> None:
        super().__init__(names, smoothing)
        self._usual = max(0.4, 1 - 2 * smoothing)  # It undoes the smoothing.
        self.temperature = temperature or self._usual

    def settings(self) -> dict[str, Any]:
        return {"smoothing": self.smoothing, "temperature": self.temperature}

    def evidence(self, outputs: Tensor, labels: Sequence[str]) -> Tensor:
        return torch.where(self.targets(labels), outputs, -outputs)

    def calibrate(self, evidence: Tensor | None) -> None:
        if evidence is not None:
            self.temperature = fitted_temperature(
                self._usual, lambda each: -F.logsigmoid(evidence / each).sum()
            )

    def doubts(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return torch.where(targets, -outputs, outputs).amax(1)

    def support(self, outputs: Tensor) -> Tensor:
        """For the tags found or, if there are none, for the likeliest."""
        return (self._found(outputs) | (outputs == outputs.amax(1, keepdim=True))).float()

    @property
    def columns(self) -> list[str]:
        return ["labels", *(f"probability of {name}" for name in self.names)]

    def targets(self, labels: Sequence[str]) -> Tensor:
        """A tag that training does not have is passed over."""
        column = {name: index for index, name in enumerate(self.names)}
        present = np.zeros((len(labels), self.outputs), bool)
        for row, label in enumerate(labels):
            present[row, [column[tag] for tag in names_in(label, "tags") if tag in column]] = True
        return torch.from_numpy(present)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return yes_or_no_losses(outputs, targets.float(), self.smoothing)

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        found = self._found(outputs)
        return torch.cat([found & targets, found, targets], 1).float()

    def score(self, mean_tallies: Sequence[float]) -> float:
        right, found, true = np.reshape(mean_tallies, (3, -1))
        occurs = true > 0
        return float((2 * right[occurs] / (found + true)[occurs]).mean()) if occurs.any() else 0.0

    def results(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"probabilities": (outputs / self.temperature).sigmoid()}

    def answers(self, results: dict[str, Tensor]) -> list[Answer]:
        rows = (dict(zip(self.names, x, strict=True)) for x in results["probabilities"].tolist())
        return [
            {"labels": [tag for tag in row if row[tag] > _THRESHOLD], "probabilities": row}
            for row in rows
        ]

    def cells(self, answer: Answer) -> dict[str, Any]:
        values = TAG_SEPARATOR.join(answer["labels"]), *answer["probabilities"].values()
        return dict(zip(self.columns, values, strict=True))

    def wrongness(self, label: str, answer: Answer) -> float:
        true = set(names_in(label, "tags"))
        shares = answer["probabilities"]
        wrong = (true & shares.keys()) ^ set(answer["labels"])
        return sum(abs((tag in true) - shares[tag]) for tag in wrong)

    def scores(self, labels: Sequence[str], answers: Sequence[Answer]) -> Scores:
        from sklearn.metrics import average_precision_score, precision_recall_fscore_support

        truth = self.targets(labels).numpy()
        shares = np.array([list(each["probabilities"].values()) for each in answers])
        by_tag: dict[str, dict[str, Any]] = {}
        for name, true, share in zip(self.names, truth.T, shares.T, strict=True):
            precision, recall, f1, _ = precision_recall_fscore_support(
                true, share > _THRESHOLD, average="binary", zero_division=np.nan
            )
            by_tag[name] = {
                "images": int(true.sum()),
                "f1": known(f1),
                "precision": known(precision),
                "recall": known(recall),
                "average_precision": average_precision_score(true, share) if true.any() else None,
            }
        scored = {name: each for name, each in by_tag.items() if each["images"]}

        def mean_of(key: str) -> float:
            return float(np.mean([each[key] for each in scored.values()] or [0]))

        prevalence = [each["images"] / len(truth) for each in scored.values()]
        return {
            "macro_f1": mean_of("f1"),
            "mean_average_precision": mean_of("average_precision"),
            "calibration_error": Reliability.of(shares.ravel(), truth.ravel()).error,
            "exact_match": float((truth == (shares > _THRESHOLD)).all(1).mean()),
            "every_tag_macro_f1": float(np.mean([2 * p / (1 + p) for p in prevalence] or [0])),
            "per_class": by_tag,
        }

    @classmethod
    def score_lines(cls, scores: Scores, scored_on: str) -> list[str]:
        f1 = {name: each["f1"] for name, each in scores["per_class"].items() if each["images"]}
        weakest = [f"{some([name])} {f1[name]:.3f}" for name in sorted(f1, key=f1.__getitem__)]
        return [
            f"Macro F1 {scores['macro_f1']:.3f} on {scored_on}. Giving every image every tag "
            f"would score {scores['every_tag_macro_f1']:.3f}.",
            f"Mean average precision {scores['mean_average_precision']:.3f}. All the tags are "
            f"right on {percent(scores['exact_match'])} of the images.",
            f"F1 by tag, weakest first: {', '.join(weakest[:8])}.",
        ]

    def exhibits(
        self, labels: Sequence[str], answers: Sequence[Answer], scores: Scores
    ) -> list[Exhibit]:
        shares = np.array([list(each["probabilities"].values()) for each in answers])
        curve = reliability_curve(shares.ravel(), self.targets(labels).numpy().ravel())
        return [
            scores_by_name("tag", scores, ("f1", "recall", "precision", "average_precision")),
            Curves("How far to trust it", [curve], "Over all the tags. The diagonal is ideal."),
        ]

    def _found(self, outputs: Tensor) -> Tensor:
        return self.results(outputs)["probabilities"] > _THRESHOLD


def yes_or_no_losses(outputs: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Each output answers a question of its own."""
    softened = targets * (1 - smoothing) + smoothing / 2
    return F.binary_cross_entropy_with_logits(outputs, softened, reduction="none").mean(1)


TASK = Tags
