"""Means over seeds, with Student's 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # Half the interval's width. One value has none.

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        from scipy.special import stdtrit

        if (count := len(values)) < 2:
            return cls(values[0], None)
        return cls(fmean(values), float(stdtrit(count - 1, 0.975)) * stdev(values) / count**0.5)

    def shown(self, sign: str = "", in_points: bool = True) -> str:
        scale, form = (100, ".2f") if in_points else (1, ".4g")
        margin = "" if self.margin is None else f" ± {scale * self.margin:{form}}"
        return f"{scale * self.mean:{sign}{form}}{margin}"


def paired_difference(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return Estimate.of([value - base for value, base in zip(values, baseline, strict=True)])


def verdict(difference: Estimate, resolution: float, higher_is_better: bool = True) -> str:
    """`resolution` is one image's worth of accuracy: seeds can agree by chance on so little."""
    if difference.margin is None or abs(difference.mean) <= max(
        difference.margin, 1.5 * resolution
    ):
        return "no clear difference"
    return "better" if (difference.mean > 0) == higher_is_better else "worse"
