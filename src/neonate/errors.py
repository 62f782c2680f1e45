"""Errors that reach the user as one message, without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from neonate.console import one_line
from neonate.wording import worded


class NeonateError(Exception):
    exit_code = 1

    def __str__(self) -> str:
        return worded(super().__str__())


class InputError(NeonateError, ValueError):
    """A fault in the user's files or settings. The message names it and the fix."""

    exit_code = 2


class DivergedError(NeonateError):
    """The loss or the weights stopped being finite."""


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence naming the valid word nearest to `wrong`."""
    nearest = get_close_matches(wrong, list(valid), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, for a message."""
    quoted = [f"'{one_line(name)}'" for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs an extra: run pip install '.[{extra}]' in neonate's folder."
    )


class Interrupted(KeyboardInterrupt):
    """A signal stopped the work. What is in `folder` can be resumed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"The work so far is in '{folder}'.")
        self.folder = folder


class SaveError(NeonateError):
    """A file could not be written, as on a full disk. What is in `folder` can be resumed."""

    def __init__(self, message: str, folder: Path) -> None:
        super().__init__(message)
        self.folder = folder


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """Tell whoever catches an interruption or a failed write which folder to resume."""
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(folder) from None
    except SaveError as error:
        error.folder = folder
        raise
    except OSError as error:
        raise SaveError(f"Could not write to '{folder}': {error}.", folder) from error
