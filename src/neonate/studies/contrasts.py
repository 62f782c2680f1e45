"""Paired differences between arms, corrected for how many are looked at together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from neonate.runs.run import Run
from neonate.studies.statistics import Estimate, holm, paired_difference, verdict
from neonate.tasks.base import Metric


@dataclass(frozen=True)
class Contrast:
    difference: Estimate  # Its interval is for this pair alone.
    p_value: float  # After Holm's correction, as is the verdict.
    verdict: str

    def as_row(self) -> dict[str, Any]:
        return {
            "difference": self.difference.mean,
            "difference_margin": self.difference.margin,
            "detectable": self.difference.detectable,
            "p_value": self.p_value,
            "verdict": self.verdict,
        }


def contrasts(
    pairs: Sequence[tuple[Sequence[Run], Sequence[Run]]], metric: Metric
) -> list[Contrast]:
    """Each pair holds an arm's runs and its baseline's, seed by seed."""
    differences = [
        paired_difference(*([run.summary[metric.key] for run in runs] for runs in pair))
        for pair in pairs
    ]
    p_values = holm([each.p_value for each in differences])
    one_image = metric.is_share / pairs[0][0][0].summary["eval_images"] if pairs else 0
    return [
        Contrast(each, p_value, verdict(each.mean, p_value, one_image, metric.is_share))
        for each, p_value in zip(differences, p_values, strict=True)
    ]
