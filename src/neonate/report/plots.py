"""Charts, as SVG images for the pages."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neonate.console import printable
from neonate.report.pictures import data_uri
from neonate.tasks.exhibits import Curves, Scatter

Row = Mapping[str, Any]
_STYLE: Any = {
    "text.parse_math": False,  # Names are the user's text.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def learning_curves(rows: Sequence[Row], metric: str, stage_epochs: Sequence[float]) -> str:
    """One phase's loss and score by epoch, with a line where each stage starts."""
    with _figure(2) as (figure, panels):
        for axes, name in zip(panels, (metric, "loss"), strict=True):
            axes.plot(
                *_points(rows, "epoch", f"train_{name}"), label="training, as the network saw it"
            )
            axes.plot(
                *_points(rows, "epoch", f"eval_{name}"), "o-", markersize=3, label="evaluation"
            )
            axes.set(xlabel="epoch", ylabel=name.replace("_", "-"), xlim=(0, None))
            for number, epoch in enumerate(stage_epochs if len(stage_epochs) > 1 else (), 1):
                axes.axvline(epoch, color="0.8", linewidth=0.8, zorder=0)
                axes.text(epoch, 1.01, number, transform=axes.get_xaxis_transform(), color="0.4")
        panels[0].legend(frameon=False)
        return _svg(figure)


def arm_curves(
    arms: Mapping[str, Sequence[Sequence[Row]]], pairs: Sequence[tuple[str, str]]
) -> str:
    """A panel for each (x, y) pair of columns, a colour for each arm, a line for each seed."""
    with _figure(len(pairs), extra_height=0.2 * len(arms)) as (figure, panels):
        for axes, (x, y) in zip(panels, pairs, strict=True):
            for number, runs in enumerate(arms.values()):
                for rows in runs:
                    axes.plot(
                        *_points(rows, x, y), ".-", color=f"C{number}", linewidth=0.9, markersize=2
                    )
            axes.set(xlabel=x, ylabel=y.replace("_", " "))
        keys = [Line2D([], [], color=f"C{number}") for number in range(len(arms))]
        figure.legend(keys, list(map(printable, arms)), frameon=False, loc="outside lower left")
        return _svg(figure)


def scatter(points: Scatter) -> str:
    with _figure(1, extra_height=1.5, width=5) as (figure, (axes,)):
        axes.scatter(points.x, points.y, s=14, alpha=0.35, linewidths=0)
        axes.axline((min(points.x),) * 2, slope=1, color="0.7", linewidth=0.8, zorder=0)
        axes.set(xlabel=points.axes[0], ylabel=points.axes[1])
        return _svg(figure)


def unit_curves(exhibit: Curves) -> str:
    with _figure(len(exhibit.curves), width=4.2 * len(exhibit.curves)) as (figure, panels):
        for axes, curve in zip(panels, exhibit.curves, strict=True):
            axes.plot(curve.x, curve.y)
            if curve.weights is not None:
                axes.scatter(
                    curve.x,
                    curve.y,
                    s=6 + 200 * np.divide(curve.weights, np.asarray(curve.weights).sum()),
                    clip_on=False,
                )
            if curve.against_diagonal:
                axes.plot((0, 1), (0, 1), color="0.7", linewidth=0.8, zorder=0)
            axes.set(xlabel=curve.axes[0], ylabel=curve.axes[1], xlim=(0, 1.01))
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.02))
        return _svg(figure)


@contextmanager
def _figure(
    panels: int, extra_height: float = 0, width: float = 9.5
) -> Iterator[tuple[Figure, Any]]:
    # The browser draws the text, so glyphs missing from Matplotlib's font do not matter.
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((width, 3 + extra_height), layout="constrained")
        yield figure, figure.subplots(1, panels, squeeze=False)[0]


def _points(rows: Sequence[Row], x: str, y: str) -> tuple[list[float], list[float]]:
    known = [row for row in rows if row.get(y) not in (None, "")]
    return [float(row[x]) for row in known], [float(row[y]) for row in known]


def _svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return data_uri(buffer.getvalue(), "image/svg+xml")
