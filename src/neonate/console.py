"""Messages and progress bars, on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

from neonate.wording import worded

_EVERYTHING, _PROGRESS, _NOTHING = 2, 1, 0
_shown = ContextVar("shown", default=_EVERYTHING)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
LOG_SECONDS = 10


def printable(text: str) -> str:
    """Escape what a terminal would obey or choke on; file names can hold anything."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: object) -> str:
    """A name as one field of one line."""
    return str(text).replace("\n", "\\n").replace("\t", "\\t")


@contextmanager
def silenced(quiet: bool = True, messages_only: bool = False) -> Iterator[None]:
    level = _EVERYTHING if not quiet else _PROGRESS if messages_only else _NOTHING
    token = _shown.set(min(level, _shown.get()))
    try:
        yield
    finally:
        _shown.reset(token)


def say(message: str, level: int = _EVERYTHING) -> None:
    if _shown.get() >= level:
        print(printable(worded(message)), file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(title: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work finished.

    A terminal gets a bar; a log gets a line every few seconds.
    """
    if _shown.get() >= _PROGRESS and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total, completed=int(done))
            yield lambda amount: bar.advance(task, amount)
        return

    started = logged = monotonic()
    before = done

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        if monotonic() - logged >= LOG_SECONDS and done > before:
            logged = monotonic()
            left = (logged - started) * max(total - done, 0) / (done - before)
            say(f"{title}: {done / total:.0%}, {duration(left)} left", _PROGRESS)

    yield advance
