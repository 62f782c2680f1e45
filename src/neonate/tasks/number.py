"""One number an image, with an 80% interval.

The training values set up a ladder of rungs. The network says, for each step of the ladder, whether
the value lies above it, and the sum of those answers is its height. So units, skew and outliers do
not matter. The interval is the same distance up and down the ladder, measured on images that the
network did not learn from (split conformal prediction).
"""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from neonate.tasks.base import Answer, LabelTask, Metric, Scores
from neonate.tasks.exhibits import Exhibit, Scatter
from neonate.tasks.tags import yes_or_no_losses
from neonate.text import percent

_COVERAGE = 0.8
_MOST_RUNGS = 33
_USUAL_MISSES = 4  # A label further off than so many median errors is in doubt.
_LEAST_REPEATS = 4  # Values that recur this often are grades, and the answer is one of them.


class Number(LabelTask):
    name = reads = "number"
    metric = Metric("mae", "Mean absolute error", is_share=False)
    columns = ("value", "low", "high")
    can_be_balanced = False  # Drawing rare values more often would pull every answer their way.
    pools_every_group = True

    def __init__(
        self,
        names: Sequence[str],
        smoothing: float,
        rungs: Sequence[float],
        is_graded: bool,
        median: float,
        reach: float = 0.0,  # Half the interval, in steps of the ladder.
    ) -> None:
        super().__init__(names, smoothing)
        self.rungs, self.is_graded, self.median, self.reach = list(rungs), is_graded, median, reach
        self.outputs = len(rungs) - 1
        self._exact = torch.tensor(rungs, dtype=torch.float64)
        self._near_median: dict[torch.device, Tensor] = {}  # The rungs less it, fit for float32.

    @classmethod
    def for_labels(cls, names: Sequence[str], labels: Sequence[str], smoothing: float) -> Self:
        values = np.array(labels, float)
        rungs = np.unique(values)
        is_graded = len(rungs) <= min(_MOST_RUNGS, len(values) / _LEAST_REPEATS)
        if not is_graded:
            rungs = np.unique(np.quantile(values, np.linspace(0, 1, _MOST_RUNGS)))
        return cls(names, smoothing, rungs.tolist(), is_graded, float(np.median(values)))

    def settings(self) -> dict[str, Any]:
        kept = ("smoothing", "rungs", "is_graded", "median", "reach")
        return {name: getattr(self, name) for name in kept}

    @classmethod
    def calibration_images(cls, count: int) -> float:
        return min(max(0.1 * count, 20), 0.25 * count, 500)

    def evidence(self, outputs: Tensor, labels: Sequence[str]) -> Tensor:
        """The predicted and the true value. Heights would not do: each fold has its own ladder."""
        predicted = np.interp(self._height(outputs), np.arange(len(self.rungs)), self.rungs)
        return torch.from_numpy(np.stack([predicted, np.array(labels, float)], 1))

    def calibrate(self, evidence: Tensor | None) -> None:
        predicted, values = np.empty((2, 0)) if evidence is None else evidence.numpy().T
        misses = np.abs(self._place(predicted) - self._place(values)) - self.is_graded / 2
        misses[(values < self.rungs[0]) | (values > self.rungs[-1])] = self.outputs
        ordered = [*np.sort(misses), self.outputs]  # With too few images, the whole ladder.
        self.reach = max(0.0, float(ordered[ceil(_COVERAGE * len(ordered)) - 1]))

    def doubts(self, outputs: Tensor, targets: Tensor) -> Tensor:
        misses = (self._height(outputs) - targets[:, 0]).abs()
        return misses - (_USUAL_MISSES * misses.median()).clamp(min=0.5)

    def uncertainty(self, outputs: Tensor) -> Tensor:
        """A height that is sure has few steps in doubt."""
        return 1 - (2 * outputs.sigmoid() - 1).abs().mean(1)

    def targets(self, labels: Sequence[str]) -> Tensor:
        """Each image's height on the ladder, and its value less the median."""
        values = np.array(labels, float)
        return torch.tensor(
            np.stack([self._place(values), values - self.median], 1), dtype=torch.float32
        )

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return yes_or_no_losses(outputs, self._steps_climbed(targets[:, 0]), self.smoothing)

    def tallies(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if (device := outputs.device) not in self._near_median:  # Once, before a step is recorded.
            self._near_median[device] = (self._exact - self.median).float().to(device)
        return (
            self._value(self._height(outputs), self._near_median[device]) - targets[:, 1]
        ).abs()[:, None]

    def results(self, outputs: Tensor) -> dict[str, Tensor]:
        height = self._height(outputs)
        ends = torch.stack([height - self.reach, height + self.reach], 1)
        return {
            "value": self._value(height, self._exact),
            "interval": self._value(ends, self._exact),
        }

    def answers(self, results: dict[str, Tensor]) -> list[Answer]:
        rows = torch.cat([results["value"][:, None], results["interval"]], 1).numpy()
        return [{"value": value, "interval": ends} for value, *ends in rows.tolist()]

    def cells(self, answer: Answer) -> dict[str, Any]:
        digits = 5 - floor(log10(min(np.diff(self.rungs))))
        values = (
            x if self.is_graded else round(x, digits)
            for x in (answer["value"], *answer["interval"])
        )
        return dict(zip(self.columns, values, strict=True))

    def wrongness(self, label: str, answer: Answer) -> float:
        return abs(float(label) - answer["value"])

    def scores(self, labels: Sequence[str], answers: Sequence[Answer]) -> Scores:
        from sklearn.metrics import mean_absolute_error, r2_score

        truth, values = np.array(labels, float), [each["value"] for each in answers]
        low, high = np.array([each["interval"] for each in answers]).T
        return {
            "mae": float(mean_absolute_error(truth, values)),
            "r2": float(r2_score(truth, values)) if len(truth) > 1 else None,
            "interval_coverage": float(np.mean((low <= truth) & (truth <= high))),
            "interval_width": float(np.mean(high - low)),
            "median": self.median,
            "median_mae": float(np.abs(truth - self.median).mean()),
        }

    @classmethod
    def score_lines(cls, scores: Scores, scored_on: str) -> list[str]:
        r2 = "" if scores["r2"] is None else f", R² {scores['r2']:.3f},"
        lines = [
            f"Mean absolute error {scores['mae']:.4g}{r2} on {scored_on}.",
            f"Always guessing the median, {scores['median']:.10g}, would be off by "
            f"{scores['median_mae']:.4g}.",
            f"The {_COVERAGE:.0%} intervals hold {percent(scores['interval_coverage'])} of the "
            f"true values, and are {scores['interval_width']:.4g} wide on average.",
        ]
        if scores["mae"] >= 0.9 * scores["median_mae"]:
            lines.append("This is not clearly better than guessing.")
        return lines

    def exhibits(
        self, labels: Sequence[str], answers: Sequence[Answer], scores: Scores
    ) -> list[Exhibit]:
        points = np.array([list(map(float, labels)), [each["value"] for each in answers]])
        note = ""
        if self.is_graded:
            points += np.random.default_rng(0).uniform(-0.2, 0.2, points.shape) * min(
                np.diff(self.rungs)
            )
            note = "Points are scattered a little, so that equal ones show."
        x, y = points.tolist()
        return [Scatter("Predicted against true", ("true", "predicted"), x, y, note)]

    def _place(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.rungs, np.arange(len(self.rungs)))

    def _height(self, outputs: Tensor) -> Tensor:
        above = (outputs.sigmoid() - self.smoothing / 2) / (1 - self.smoothing)
        return above.sum(1).clamp(0, self.outputs)

    def _steps_climbed(self, heights: Tensor) -> Tensor:
        return (heights[..., None] - torch.arange(self.outputs, device=heights.device)).clamp(0, 1)

    def _value(self, heights: Tensor, rungs: Tensor) -> Tensor:
        heights = (heights.round() if self.is_graded else heights).clamp(0, self.outputs)
        below = heights.floor()
        low, high = rungs[below.long()], rungs[heights.ceil().long()]
        return low + (high - low) * (heights - below).to(rungs.dtype)


TASK = Number
