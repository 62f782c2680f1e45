"""Results, on standard output."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from neonate.console import one_line, printable, say
from neonate.errors import InputError, some

if TYPE_CHECKING:
    from neonate.runs.run import Run
    from neonate.studies.presentation import Comparison


def print_result(result: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(printable(result))


def print_run(run: Run) -> None:
    from neonate.report.scores import cost_line, score_lines

    lines = [*score_lines(run.summary), cost_line(run.summary)]
    print_result("\n".join([*lines, f"Run: {run}", f"Report: {run / 'report.html'}"]))


def print_study(study: Comparison, more: str = "") -> None:
    print_result(
        f"{study}\n\n{more}Table: {study.folder / 'results.csv'}\n"
        f"Report: {study.folder / 'report.html'}"
    )


def print_cells(cells: Iterable[object], small: float = 0) -> None:
    """Numbers have three decimals, unless they are under `small`."""
    print_result(
        "\t".join(
            f"{x:.3f}" if isinstance(x, float) and not 0 < abs(x) < small else one_line(x)
            for x in cells
        )
    )


def say_unreadable(path: str, reason: str) -> None:
    say(f"Cannot read {some([path])}: {reason}.")


def fail_for(unreadable: Sequence[str], total: int) -> None:
    """Once the other images are done."""
    if unreadable:
        raise InputError(
            f"{len(unreadable)} of {total} images could not be read, first {some(unreadable[:1])}."
        )
