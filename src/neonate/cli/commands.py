"""The commands that train, score and export. Each parses, calls the API and prints."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from neonate import api
from neonate.cli.app import app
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
    Unlabelled,
    keywords,
    text,
)
from neonate.cli.printing import print_result, print_run, print_study
from neonate.text import table as as_table


@app.command()
def train(
    data: Data,
    task: Task = None,
    recipe: Recipe = None,
    model: Model = None,
    init: Annotated[
        str | None, text("KIND|RUN", "none, developmental, imagenet, timm/NAME or a run.")
    ] = None,
    epochs: Annotated[float | None, text("N", "Rescales every stage.")] = None,
    size: Annotated[str | None, text("PX|WxH", "The size to which images are resized.")] = None,
    folds: Annotated[int | None, text("K", "Score every image in K folds, then learn all.")] = None,
    seed: Seed = None,
    out: Out = None,
    resume: Resume = False,
    eval: Eval = None,
    unlabelled: Unlabelled = None,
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
    print_run(api.train(**keywords(locals())))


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
    scores = api.evaluate(**keywords(locals()))
    from neonate.report.scores import score_lines

    print_result(json.dumps(scores) if as_json else "\n".join(score_lines(scores)))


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
    print_run(api.pretrain(**keywords(locals())))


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
    unlabelled: Unlabelled = None,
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
    study = api.compare(**keywords(locals()))
    print_study(study, f"{study.pairs_text()}\n\n" if pairs else "")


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
    print_study(api.reproduce(**keywords(locals())))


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
    print_result(str(api.preview(**keywords(locals()))))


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
    result = api.probe(**keywords(locals()))
    from neonate.report.scores import probe_lines

    print_result(json.dumps(result) if as_json else "\n".join(probe_lines(result)))


@app.command()
def export(
    run: RunFolder,
    onnx: Annotated[Path, text("FILE", "The file to write.")],
    trust_code: TrustCode = False,
) -> None:
    """Write a run's classifier as one ONNX file."""
    print_result(str(api.export(run, onnx, trust_code=trust_code)))


@app.command()
def recipes(name: Annotated[str | None, Argument(metavar="[NAME]")] = None) -> None:
    """List the built-in recipes, or print one."""
    found = api.recipes(name)
    print_result(
        found if isinstance(found, str) else as_table(["recipe", "what it is"], list(found.items()))
    )
