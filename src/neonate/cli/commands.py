"""The commands. Each parses, calls the API and prints."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from neonate import __version__, api
from neonate.api.arguments import output_file
from neonate.cli.options import (
    Classes,
    Data,
    Device,
    Eval,
    GroupColumn,
    GroupPattern,
    Json,
    LabelColumn,
    LabelPattern,
    Model,
    Out,
    PerClass,
    Recipe,
    Resume,
    RunFolder,
    Seed,
    Seeds,
    Set,
    Task,
    TrustCode,
    text,
)
from neonate.console import one_line, printable, say
from neonate.errors import InputError, some
from neonate.files import write_csv
from neonate.text import table as as_table

if TYPE_CHECKING:
    from neonate.runs.run import Run
    from neonate.studies.presentation import Comparison

_FOR_PRINTING = ("as_json", "pairs")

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


@app.command()
def train(
    data: Data,
    task: Task = None,
    recipe: Recipe = None,
    model: Model = None,
    init: Annotated[str | None, text("KIND|RUN", "none, developmental, imagenet or a run.")] = None,
    epochs: Annotated[float | None, text("N", "Rescales every stage.")] = None,
    size: Annotated[str | None, text("PX|WxH", "The size to which images are resized.")] = None,
    seed: Seed = None,
    out: Out = None,
    resume: Resume = False,
    eval: Eval = None,
    classes: Classes = None,
    per_class: PerClass = None,
    label_pattern: LabelPattern = None,
    group_pattern: GroupPattern = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    device: Device = None,
    settings: Set = None,
) -> None:
    """Train a classifier, score it and write a report."""
    _print_run(api.train(**_arguments(locals())))


@app.command()
def predict(
    run: RunFolder,
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Images, or folders or .zips of them.")
    ],
    as_json: Json = False,
    csv: Annotated[Path | None, text("FILE", "Write a table.")] = None,
    exact: Annotated[
        bool, Option("--exact", help="Give fp32 probabilities in large jobs too.")
    ] = False,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Label images."""
    if as_json and csv:
        raise InputError("Give --json or --csv, not both.")
    if csv:
        csv = output_file(csv, ".csv")
    from neonate.devices import keep_freed_memory

    keep_freed_memory()  # This process is ours.
    classifier = api.load(run, trust_code=trust_code, device=device, exact=exact)
    task, rows = classifier.task, []
    columns = ["path", *task.columns, "error"]
    if csv:
        _check_predictions_file(csv, columns)
    for each in classifier.stream(paths):
        fields = each.as_dict()
        rows.append(fields if each.error else {"path": each.path} | task.cells(fields))
        if as_json:
            print(json.dumps(fields))
        elif each.error:
            say(f"Cannot read {some([each.path])}: {each.error}.")
        elif not csv:
            cells = (f"{x:.3f}" if isinstance(x, float) else one_line(x) for x in rows[-1].values())
            _print("\t".join(cells))
    if csv:
        write_csv(csv, columns, rows)
    if failed := [row["path"] for row in rows if "error" in row]:
        raise InputError(
            f"{len(failed)} of {len(rows)} images could not be read, first {some(failed[:1])}."
        )


@app.command()
def evaluate(
    run: RunFolder,
    data: Data,
    as_json: Json = False,
    label_pattern: LabelPattern = None,
    group_pattern: GroupPattern = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Score a run on labelled images."""
    scores = api.evaluate(**_arguments(locals()))
    from neonate.report.scores import score_lines

    _print(json.dumps(scores) if as_json else "\n".join(score_lines(scores)))


@app.command()
def pretrain(
    recipe: Recipe = None,
    model: Model = None,
    data: Annotated[Path | None, text("EDGES", "Edge maps in BIPED's layout.")] = None,
    seed: Seed = None,
    out: Out = None,
    resume: Resume = False,
    device: Device = None,
    settings: Set = None,
) -> None:
    """Make starting weights from generated images."""
    _print_run(api.pretrain(**_arguments(locals())))


@app.command()
def compare(
    data: Data,
    arms: Annotated[list[str], text("ARM", "A recipe and overrides: default,init=none.", "--arm")],
    seeds: Seeds = 3,
    task: Task = None,
    equal: Annotated[
        Literal["epochs", "flops"] | None, Option(help="Give every arm as much as the first has.")
    ] = None,
    probe: Annotated[bool, Option("--probe", help="Also probe every run.")] = False,
    pairs: Annotated[bool, Option("--pairs", help="Also print every pair of arms.")] = False,
    out: Out = None,
    eval: Eval = None,
    classes: Classes = None,
    per_class: PerClass = None,
    label_pattern: LabelPattern = None,
    group_pattern: GroupPattern = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    device: Device = None,
    settings: Set = None,
) -> None:
    """Train several recipes on the same seeds, and say whether they differ."""
    study = api.compare(**_arguments(locals()))
    _print_study(study, f"{study.pairs_text()}\n\n" if pairs else "")


@app.command()
def reproduce(
    table: Annotated[str, Argument(metavar="TABLE", help="table2, table3, table5, table6 or dpt.")],
    data: Annotated[str | None, text("DATA", "By default, the paper's.", "--data")] = None,
    scale: Annotated[float, Option(metavar="F", help="The share of the paper's length.")] = 1.0,
    seeds: Seeds = 5,
    only: Annotated[list[str] | None, text("ROW", "Run this row alone. Repeatable.")] = None,
    out: Out = None,
    eval: Eval = None,
    classes: Classes = None,
    per_class: PerClass = None,
    device: Device = None,
    settings: Set = None,
) -> None:
    """Run one of the papers' tables."""
    _print_study(api.reproduce(**_arguments(locals())))


@app.command()
def preview(
    data: Annotated[
        str | None, Argument(metavar="[DATA|IMAGE]", help="Without it, generated images.")
    ] = None,
    recipe: Recipe = None,
    out: Annotated[Path | None, text("PNG", "By default, under runs/.")] = None,
    task: Task = None,
    label_pattern: LabelPattern = None,
    label_column: LabelColumn = None,
    settings: Set = None,
) -> None:
    """Draw what the network would see at each stage."""
    _print(str(api.preview(**_arguments(locals()))))


@app.command()
def probe(
    run: RunFolder,
    data: Data,
    as_json: Json = False,
    cue_conflict: Annotated[
        Path | None, text("DIR", "Images named SHAPE1-TEXTURE2.png, for the shape bias.")
    ] = None,
    out: Annotated[Path | None, text("DIR", "For the pictures. By default, RUN/probe.")] = None,
    label_pattern: LabelPattern = None,
    group_pattern: GroupPattern = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Measure robustness, and draw filters and the receptive field."""
    result = api.probe(**_arguments(locals()))
    from neonate.report.scores import probe_lines

    _print(json.dumps(result) if as_json else "\n".join(probe_lines(result)))


@app.command()
def export(
    run: RunFolder,
    onnx: Annotated[Path, text("FILE", "The file to write.")],
    trust_code: TrustCode = False,
) -> None:
    """Write a run's classifier as one ONNX file."""
    _print(str(api.export(run, onnx, trust_code=trust_code)))


@app.command()
def recipes(name: Annotated[str | None, Argument(metavar="[NAME]")] = None) -> None:
    """List the built-in recipes, or print one."""
    found = api.recipes(name)
    _print(
        found if isinstance(found, str) else as_table(["recipe", "what it is"], list(found.items()))
    )


def _arguments(options: dict[str, Any]) -> dict[str, Any]:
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


def _check_predictions_file(path: Path, columns: list[str]) -> None:
    """Earlier predictions may be replaced. A table of the user's labels may not."""
    if path.exists():
        with path.open("rb") as file:
            if file.readline().strip() not in (b"", ",".join(columns).encode()):
                raise InputError(f"'{path}' exists and holds other data. Give --csv a new name.")


def _print(result: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(printable(result))


def _print_run(run: "Run") -> None:
    from neonate.report.scores import cost_line, score_lines

    lines = [*score_lines(run.summary), cost_line(run.summary)]
    _print("\n".join([*lines, f"Run: {run}", f"Report: {run / 'report.html'}"]))


def _print_study(study: "Comparison", more: str = "") -> None:
    _print(
        f"{study}\n\n{more}Table: {study.folder / 'results.csv'}\n"
        f"Report: {study.folder / 'report.html'}"
    )
