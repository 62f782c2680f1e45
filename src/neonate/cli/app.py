"""The program, to which the other files add their commands."""

from typing import Annotated

import typer
from typer import Option

from neonate import __version__

app = typer.Typer(
    help="Train image classifiers the way infants learn to see.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"neonate {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass
