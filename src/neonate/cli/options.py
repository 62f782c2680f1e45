"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def text(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


_DATA_HELP = "A folder or .zip of images, a table of paths and labels, or a name such as digits."
Data = Annotated[str, Argument(metavar="DATA", help=_DATA_HELP)]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Recipe = Annotated[str | None, text("NAME|FILE", "A built-in recipe or a TOML file.")]
Model = Annotated[str | None, text("NAME", "fast, growing-vgg, dpt, or any of timm's.")]
Seed = Annotated[int | None, text("S", "Fixes the split, the order and the first weights.")]
Seeds = Annotated[int, Option(metavar="N", help="Runs of each arm.")]
Out = Annotated[Path | None, text("DIR", "By default, a new folder under runs/.")]
Resume = Annotated[bool, Option("--resume", help="Finish the run in --out, or the latest one.")]
Device = Annotated[str | None, text("NAME", "cpu, cuda, cuda:N or mps. By default, the best.")]
Set = Annotated[
    list[str] | None, text("KEY=VALUE", "Change a recipe setting. Repeatable.", "--set")
]
Eval = Annotated[str | None, text("DATA", "The images to score on.", "--eval")]
Unlabelled = Annotated[
    list[str] | None,
    text(
        "PATH|rest",
        "Also learn from these images, or from those that --per-class leaves out. Repeatable.",
        "--unlabelled",
        "--unlabeled",
    ),
]
Classes = Annotated[Path | None, text("FILE", "Use only these classes, one a line.")]
PerClass = Annotated[int | None, text("K", "Train on K images of each class.")]
LabelPattern = Annotated[str | None, text("REGEX", "Take labels from file names.")]
GroupPattern = Annotated[str | None, text("REGEX", "Take groups, such as patients, from paths.")]
LabelColumn = Annotated[
    list[str] | None,
    text("NAME|N", "A table's column of labels. Repeat it for columns of 0 and 1."),
]
Task = Annotated[
    str | None, text("KIND", "classes, tags or number. By default, as the labels show.")
]
GroupColumn = Annotated[str | None, text("NAME|N", "A table's column of groups.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
TrustCode = Annotated[
    bool, Option("--trust-code", help="Import the Python code that the run names.")
]
Paths = Annotated[
    list[Path], Argument(metavar="PATH...", help="Images, or folders or .zips of them.")
]
Csv = Annotated[Path | None, text("FILE", "Write a table.")]
_FOR_PRINTING = ("as_json", "pairs")


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options as keywords for the function of the same name."""
    given = {
        name: value
        for name, value in options.items()
        if value is not None and name not in _FOR_PRINTING
    }
    if "settings" in given:
        from neonate.recipe.loading import parse_settings

        given["settings"] = parse_settings(given["settings"])
    return given
