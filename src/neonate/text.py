"""Numbers and tables as text."""

import html
from collections.abc import Sequence
from pathlib import Path

from neonate.console import one_line


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def flops(count: float) -> str:
    for prefix, unit in (("P", 1e15), ("T", 1e12)):
        if count >= unit:
            return f"{count / unit:.4g} {prefix}FLOPs"
    return f"{count / 1e9:.4g} GFLOPs"


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, never wrapped or cut, so that output can be piped."""
    from rich.cells import cell_len

    cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def line(row: list[str]) -> str:
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    return "\n".join(map(line, cells))


def framed(page: Path) -> str:
    """A page for a notebook, in a frame that keeps their styles apart."""
    content = html.escape(page.read_text("utf-8"))
    style = "width: 100%; height: 640px; border: 0"
    return f'<iframe sandbox srcdoc="{content}" style="{style}"></iframe>'
