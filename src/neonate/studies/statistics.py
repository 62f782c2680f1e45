"""Means over seeds, paired differences, and what can be concluded from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from scipy.special import stdtr, stdtrit

_LEVEL, _POWER = 0.05, 0.8


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # Half the width of Student's 95% interval. One value has none.
    count: int = 1

    @classmethod
    def of(cls, values: Sequence[float]) -> Estimate:
        if (count := len(values)) < 2:
            return cls(values[0], None)
        return cls(fmean(values), _critical(count) * stdev(values) / count**0.5, count)

    @property
    def p_value(self) -> float:
        """Of the two-sided t-test that the true mean is 0."""
        if not self.margin:
            return float(self.margin is None or not self.mean)
        return 2 * float(stdtr(self.count - 1, -abs(self.mean) / self._error))

    @property
    def detectable(self) -> float | None:
        """About the smallest true mean that so many such values would show four times in five."""
        if self.margin is None:
            return None
        return self.margin + self._error * float(stdtrit(self.count - 1, _POWER))

    def shown(self, sign: str = "", in_points: bool = True) -> str:
        scale, form = (100, ".2f") if in_points else (1, ".4g")
        margin = "" if self.margin is None else f" ± {scale * self.margin:{form}}"
        return f"{scale * self.mean:{sign}{form}}{margin}"

    @property
    def _error(self) -> float:
        return (self.margin or 0) / _critical(self.count)


def paired_difference(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return Estimate.of([value - base for value, base in zip(values, baseline, strict=True)])


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is the usual one."""
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def verdict(
    difference: float, p_value: float, resolution: float, higher_is_better: bool = True
) -> str:
    """`resolution` is one image's worth of accuracy: seeds can agree by chance on so little."""
    if p_value > _LEVEL or abs(difference) <= 1.5 * resolution:
        return "no clear difference"
    return "better" if (difference > 0) == higher_is_better else "worse"


def _critical(count: int) -> float:
    return float(stdtrit(count - 1, 1 - _LEVEL / 2))
