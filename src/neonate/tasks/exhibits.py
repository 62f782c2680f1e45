"""What a task puts in a report. These hold values; the report draws them."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Matrix:
    """Counts, with the truth down the side and the prediction across the top."""

    title: str
    names: Sequence[str]
    counts: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Scatter:
    """Points that would lie on the diagonal if the model were perfect."""

    title: str
    axes: tuple[str, str]
    x: Sequence[float]
    y: Sequence[float]
    note: str = ""


@dataclass(frozen=True)
class Curve:
    """Both axes run from 0 to 1."""

    axes: tuple[str, str]
    x: ArrayLike
    y: ArrayLike
    against_diagonal: bool = False
    weights: ArrayLike | None = None  # How many images each point stands for.


@dataclass(frozen=True)
class Curves:
    title: str
    curves: Sequence[Curve]
    note: str = ""


Exhibit = Table | Matrix | Scatter | Curves
