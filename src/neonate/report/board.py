"""Logging to TensorBoard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Log = Callable[[list[dict[str, Any]]], None]


@contextmanager
def tensorboard(folder: Path, enabled: bool) -> Iterator[Log]:
    """Yield a function that takes all the rows of metrics so far, and logs the new values."""
    if not enabled:
        yield lambda rows: None
        return
    from torch.utils.tensorboard import SummaryWriter

    logged: dict[int, set[str]] = {}

    def log(rows: list[dict[str, Any]]) -> None:
        # The last row is visited again, as the final evaluation adds to it.
        for index in range(max(logged, default=0), len(rows)):
            row = rows[index]
            for key in row.keys() - logged.get(index, set()):
                if isinstance(row[key], int | float):
                    writer.add_scalar(f"{row['phase']}/{key}", row[key], index + 1)
            logged[index] = set(row)

    with SummaryWriter(folder, purge_step=0) as writer:
        yield log
