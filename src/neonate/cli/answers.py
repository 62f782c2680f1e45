"""The commands that say something about each image."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from neonate import api
from neonate.api.arguments import output_file, output_table
from neonate.cli.app import app
from neonate.cli.options import (
    Csv,
    Data,
    Device,
    GroupColumn,
    GroupPattern,
    Json,
    LabelColumn,
    LabelPattern,
    Out,
    Paths,
    RunFolder,
    Set,
    Task,
    TrustCode,
    keywords,
    text,
)
from neonate.cli.printing import fail_for, print_cells, print_result, say_unreadable
from neonate.console import say
from neonate.errors import InputError
from neonate.files import write_csv


@app.command()
def predict(
    run: RunFolder,
    paths: Paths,
    as_json: Json = False,
    csv: Csv = None,
    top: Annotated[int | None, text("K", "Also give the K likeliest classes.")] = None,
    exact: Annotated[
        bool, Option("--exact", help="Give fp32 probabilities in large jobs too.")
    ] = False,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Label images."""
    _refuse_both(as_json, csv)
    if csv:
        output_file(csv, ".csv")
    from neonate.devices import keep_freed_memory

    keep_freed_memory()  # This process is ours.
    classifier = api.load(run, trust_code=trust_code, device=device, exact=exact)
    task = classifier.task
    rows: list[dict[str, Any]] = []
    places = range(2, min(top or 0, len(classifier.classes)) + 1)
    others = [f"{column} {place}" for place in places for column in task.columns]
    columns = ["path", *task.columns, *others, "error", "familiar"]
    table = output_table(csv, columns) if csv else None
    for each in classifier.stream(paths, top):
        fields = row = each.as_dict()
        if not each.error:
            runners_up = (cell for answer in (each.top or [])[1:] for cell in answer.values())
            row = (
                {"path": each.path}
                | task.cells(fields)
                | dict(zip(others, runners_up, strict=True))
            )
        rows.append(row | {"familiar": each.familiar})
        if as_json:
            print(json.dumps(fields))
        elif each.error:
            say_unreadable(each.path, each.error)
        elif not table:
            print_cells(
                [*row.values(), *["unfamiliar"] * (each.familiar is False)],
                0 if each.value is None else 0.1,
            )
    if table:
        write_csv(table, columns, rows)
    fail_for([row["path"] for row in rows if "error" in row], len(rows))


@app.command()
def audit(
    data: Data,
    as_json: Json = False,
    csv: Csv = None,
    out: Out = None,
    task: Task = None,
    label_pattern: LabelPattern = None,
    group_pattern: GroupPattern = None,
    label_column: LabelColumn = None,
    group_column: GroupColumn = None,
    device: Device = None,
    settings: Set = None,
) -> None:
    """Find likely wrong labels, conflicts, copies and unreadable files."""
    _refuse_both(as_json, csv)
    result = api.audit(**keywords(locals()))
    if as_json:
        for record in result.records():
            print(json.dumps(record))
        say(f"Report: {result.report}")
    else:
        print_result(f"{result}\n\nReport: {result.report}")


@app.command()
def explain(
    run: RunFolder,
    paths: Paths,
    as_json: Json = False,
    out: Out = None,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Draw, over each image, what spoke for the model's answer."""
    found = api.explain(run, *paths, out=out, trust_code=trust_code, device=device)
    for each in found:
        fields: dict[str, Any] = each.prediction.as_dict()
        if as_json:
            print(
                json.dumps(
                    fields
                    | ({"picture": str(each.picture), "peak": each.peak} if each.peak else {})
                )
            )
        elif each.peak:
            answer = next(fields[key] for key in ("label", "labels", "value") if key in fields)
            shown = "|".join(answer) if isinstance(answer, list) else answer
            print_cells([fields["path"], shown, "peak at {},{}".format(*each.peak), each.picture])
        else:
            say_unreadable(fields["path"], fields["error"])
    fail_for([each.prediction.path for each in found if not each.peak], len(found))


@app.command()
def embed(
    run: RunFolder,
    paths: Paths,
    out: Annotated[Path, text("FILE.npy", "The paths go beside it, in FILE.paths.csv.")],
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """Write each image's features."""
    features, read, errors = api.embed(run, *paths, out=out, trust_code=trust_code, device=device)
    for path, reason in errors.items():
        say_unreadable(path, reason)
    if read:
        print_result(
            f"Features, {len(read)} x {features.shape[1]}: {out}\n"
            f"Paths: {out.with_suffix('.paths.csv')}"
        )
    fail_for(list(errors), len(read) + len(errors))


@app.command()
def suggest(
    run: RunFolder,
    paths: Paths,
    count: Annotated[int, Option(metavar="N", help="How many images.")] = 50,
    csv: Annotated[
        Path | None, text("FILE", "Write a table to fill in, which train reads.")
    ] = None,
    with_labelled: Annotated[
        bool, Option("--with-labelled", help="Add the run's own images to the table.")
    ] = False,
    trust_code: TrustCode = False,
    device: Device = None,
) -> None:
    """List the images to label next."""
    for each in api.suggest(
        run,
        *paths,
        count=count,
        csv=csv,
        with_labelled=with_labelled,
        trust_code=trust_code,
        device=device,
    ):
        print_cells([each.path])


def _refuse_both(as_json: bool, csv: Path | None) -> None:
    if as_json and csv:
        raise InputError("Give --json or --csv, not both.")
