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

    def in_points(self, sign: str = "") -> str:
        margin = "" if self.margin is None else f" ± {100 * self.margin:.2f}"
        return f"{100 * self.mean:{sign}.2f}{margin}"


def paired_difference(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return Estimate.of([value - base for value, base in zip(values, baseline, strict=True)])


def verdict(difference: Estimate, resolution: float) -> str:
    """`resolution` is one image's worth of accuracy: seeds can agree by chance on so little."""
    if difference.margin is None or abs(difference.mean) <= max(
        difference.margin, 1.5 * resolution
    ):
        return "no clear difference"
    return "better" if difference.mean > 0 else "worse"
