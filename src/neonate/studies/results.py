"""What one arm of a study achieved, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from neonate.runs.run import METRICS, Run
from neonate.studies.arms import Arm
from neonate.studies.statistics import Estimate, paired_difference, verdict
from neonate.tasks.base import Metric

COSTS = ("epoch", "flops", "seconds")


@dataclass(frozen=True)
class ArmResult:
    name: str
    runs: list[Run]
    metric: Metric
    scores: list[float]  # One a seed.
    difference: Estimate | None  # From the first arm.
    verdict: str
    cost: dict[str, float]  # Mean epochs, FLOPs and seconds of a whole run.
    matched: int  # How many seeds reached the first arm's final score...
    cost_to_match: dict[str, float]  # ...and what that took them, on average.
    probes: dict[str, float]
    published: float | None

    @property
    def score(self) -> Estimate:
        return Estimate.of(self.scores)

    def as_row(self) -> dict[str, Any]:
        key = self.metric.key
        return {
            "arm": self.name,
            "seeds": len(self.runs),
            key: self.score.mean,
            f"{key}_margin": self.score.margin,
            "difference": self.difference and self.difference.mean,
            "difference_margin": self.difference and self.difference.margin,
            "verdict": self.verdict,
            "paper": self.published,
            **{f"train_{_plural(name)}": self.cost[name] for name in COSTS},
            "seeds_matching": self.matched,
            **{f"{_plural(name)}_to_match": self.cost_to_match.get(name) for name in COSTS},
            **self.probes,
            _plural(key): " ".join(f"{score:.4f}" for score in self.scores),
        }


def arm_result(
    arm: Arm, runs: list[Run], probes: list[dict[str, float]], first: list[Run], metric: Metric
) -> ArmResult:
    scores, targets = ([run.summary[metric.key] for run in each] for each in (runs, first))
    difference = None if runs is first else paired_difference(scores, targets)
    one_image = metric.is_share / runs[0].summary["eval_images"]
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
        difference,
        verdict(difference, one_image, metric.is_share) if difference else "",
        _mean_cost([rows[-1] for rows in curves]),
        len(matches),
        _mean_cost(matches) if matches else {},
        {name: fmean(each[name] for each in probes) for name in (probes[0] if probes else ())},
        arm.published,
    )


def last_phase(run: Run) -> list[dict[str, str]]:
    rows = run.table(METRICS)
    return [row for row in rows if row["phase"] == rows[-1]["phase"]]


def _mean_cost(rows: Sequence[dict[str, str]]) -> dict[str, float]:
    return {name: fmean(float(row[name]) for row in rows) for name in COSTS}


def _plural(name: str) -> str:
    return {"accuracy": "accuracies"}.get(name, f"{name.removesuffix('s')}s")
