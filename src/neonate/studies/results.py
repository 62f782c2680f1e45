"""What one arm of a study achieved, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from neonate.recipe.loading import load_recipe
from neonate.runs.run import METRICS, RECIPE, Run
from neonate.studies.arms import Arm
from neonate.studies.contrasts import Contrast
from neonate.studies.statistics import Estimate
from neonate.tasks.base import Metric

COSTS = ("epoch", "flops", "seconds")
_NO_CONTRAST = dict.fromkeys(
    ("difference", "difference_margin", "detectable", "p_value", "verdict")
)


@dataclass(frozen=True)
class ArmResult:
    name: str
    runs: list[Run]
    metric: Metric
    scores: list[float]  # One a seed.
    contrast: Contrast | None  # With the first arm.
    cost: dict[str, float]  # Mean epochs, FLOPs and seconds of a whole run.
    matched: int  # How many seeds reached the first arm's final score...
    cost_to_match: dict[str, float]  # ...and what that took them, on average.
    probes_by_seed: list[dict[str, float]]
    published: float | None

    @property
    def score(self) -> Estimate:
        return Estimate.of(self.scores)

    @property
    def difference(self) -> Estimate | None:
        return self.contrast.difference if self.contrast else None

    @property
    def verdict(self) -> str:
        return self.contrast.verdict if self.contrast else ""

    @property
    def probes(self) -> dict[str, float]:
        return {name: self.probe(name).mean for name in self.probes_by_seed[0]}

    def probe(self, name: str) -> Estimate:
        return Estimate.of([each[name] for each in self.probes_by_seed])

    def run_rows(self) -> list[dict[str, Any]]:
        key, rows = self.metric.key, []
        for run, score, probes in zip(self.runs, self.scores, self.probes_by_seed, strict=True):
            last = last_phase(run)[-1]
            rows.append(
                {
                    "arm": self.name,
                    "seed": load_recipe(run / RECIPE).seed,
                    key: score,
                    f"train_{key}": float(last[f"train_{key}"]),
                    **{f"train_{_plural(name)}": float(last[name]) for name in COSTS},
                    **probes,
                }
            )
        return rows

    def as_row(self) -> dict[str, Any]:
        key = self.metric.key
        return {
            "arm": self.name,
            "seeds": len(self.runs),
            key: self.score.mean,
            f"{key}_margin": self.score.margin,
            **(self.contrast.as_row() if self.contrast else _NO_CONTRAST),
            "paper": self.published,
            **{f"train_{_plural(name)}": self.cost[name] for name in COSTS},
            "seeds_matching": self.matched,
            **{f"{_plural(name)}_to_match": self.cost_to_match.get(name) for name in COSTS},
            **self.probes,
            _plural(key): " ".join(f"{score:.4f}" for score in self.scores),
        }


def arm_result(
    arm: Arm,
    runs: list[Run],
    probes: list[dict[str, float]],
    contrast: Contrast | None,
    first: list[Run],
    metric: Metric,
) -> ArmResult:
    scores, targets = ([run.summary[metric.key] for run in each] for each in (runs, first))
    curves = [last_phase(run) for run in runs]

    def reaches(row: dict[str, str], target: float) -> bool:
        score = float(row[f"eval_{metric.key}"] or "nan")
        return (score - target if metric.is_share else target - score) >= -1e-7

    matches = [
        row
        for rows, target in zip(curves, targets, strict=True)
        for row in [row for row in rows if reaches(row, target)][:1]
    ]
    return ArmResult(
        arm.name,
        runs,
        metric,
        scores,
        contrast,
        _mean_cost([rows[-1] for rows in curves]),
        len(matches),
        _mean_cost(matches) if matches else {},
        probes,
        arm.published,
    )


def last_phase(run: Run) -> list[dict[str, str]]:
    rows = run.table(METRICS)
    return [row for row in rows if row["phase"] == rows[-1]["phase"]]


def _mean_cost(rows: Sequence[dict[str, str]]) -> dict[str, float]:
    return {name: fmean(float(row[name]) for row in rows) for name in COSTS}


def _plural(name: str) -> str:
    return {"accuracy": "accuracies"}.get(name, f"{name.removesuffix('s')}s")
