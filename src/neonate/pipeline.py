"""A planned job in, a finished run folder out."""

import platform
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch

import neonate
from neonate.console import say
from neonate.devices import hardware
from neonate.errors import InputError, resumable, some
from neonate.files import read_csv, write_csv, write_json, write_text
from neonate.job import Job
from neonate.models.network import Network
from neonate.recipe.loading import as_toml, differences, load_recipe
from neonate.report.board import tensorboard
from neonate.report.briefing import job_description
from neonate.runs import folder as files
from neonate.runs.classifier import Classifier
from neonate.runs.folder import Run, claimed, contents
from neonate.runs.scores import score
from neonate.runs.start import Start
from neonate.training.loop import Record
from neonate.training.ranks import Ranks
from neonate.training.session import train_phases

_IMAGE_COLUMNS = (
    "path",
    "hash",
    "split",
    "label",
    "prediction",
    "probability",
    "pixel_hash",
    "group",
)
_FREE_TO_CHANGE = ("tensorboard", "compile", "precision")  # On resuming.
_MUST_NOT_CHANGE = {
    "init_hash": "starting weights",
    "edges_hash": "edge images",
    "generated_on": "kind of device that generates the images",
}


def check_output(folder: Path, resume: bool) -> None:
    """Refuse a folder whose files a new run would overwrite or mix with."""
    if not (found := contents(folder)):
        return
    if files.CONFIG not in found or "init_hash" not in Run(folder).config:
        raise InputError(f"'{folder}' is not empty, and is not a run. Give --out a new folder.")
    if not resume:
        fix = "" if files.SUMMARY in found else ", or add --resume to finish that run"
        raise InputError(f"'{folder}' already holds a run. Give --out a new folder{fix}.")


def run_job(job: Job, folder: Path, resume: bool, started: float | None = None) -> Run:
    """`started` is when the work on this run began, by `perf_counter`."""
    started = started or perf_counter()
    run, ranks = Run(folder), Ranks.join(job.device)
    with resumable(folder), claimed(folder) if ranks.leads else nullcontext():
        if ranks.leads:
            check_output(folder, resume)
            _open(run, job)
        if ranks.from_leader(run.is_finished):
            say(f"'{run}' is already finished.")
            Start(run).load_into(job.backbone, job.recipe)  # It may be the caller's own module.
            (run / files.CHECKPOINT).unlink(missing_ok=True)
            return run
        say(job_description(job.recipe, job.plans, job.data, job.device))
        if checkpoint := run.checkpoint():
            say(f"Resuming after step {checkpoint['record']['step']}.")
            started -= checkpoint["total_seconds"]
        elif resume:
            say(f"There is no checkpoint in '{run}', so this run starts from its beginning.")

        def save(content: dict[str, Any]) -> None:
            run.save_checkpoint(content | {"total_seconds": perf_counter() - started})

        with tensorboard(run / "tensorboard", job.recipe.tensorboard and ranks.leads) as log:
            network, record = train_phases(
                job.recipe, job.plans, job.backbone, job.device, ranks, checkpoint, save, log
            )
            if ranks.leads:
                _finish(run, job, network, record, ranks, started)
                log(record.rows)
        ranks.from_leader(None)
    return run


def _open(run: Run, job: Job) -> None:
    """Write what is known before training or, on resuming, check that it is still so."""
    if (run / files.IMAGES).is_file():
        if changes := _changes(run, job):
            raise InputError(
                f"Cannot resume '{run}': {'; '.join(changes)}. Undo that, or give a new --out."
            )
        return
    if {files.CHECKPOINT, files.WEIGHTS} & set(contents(run.folder)):
        raise InputError(f"Cannot resume '{run}': it has lost its {files.IMAGES}.")
    write_json(run / files.CONFIG, job.config)  # First, as it marks the folder as a run.
    write_text(run / files.RECIPE, as_toml(job.recipe))
    if job.start.trained_on:
        write_csv(run / files.INHERITED, files.IDENTITY_COLUMNS, job.start.trained_on)
    write_csv(run / files.IMAGES, _IMAGE_COLUMNS, _image_rows(job))


def _changes(run: Run, job: Job) -> list[str]:
    settings = differences(load_recipe(run / files.RECIPE), job.recipe)
    changes = [
        f"{key} was {old!r} and is now {new!r}"
        for key, (old, new) in settings.items()
        if key not in _FREE_TO_CHANGE
    ]
    for key, what in _MUST_NOT_CHANGE.items():
        if run.config.get(key) != job.config[key]:
            changes.append(f"the {what} changed")
    before, now = read_csv(run / files.IMAGES), _image_rows(job)
    # By content, so that the data may move to another place or machine.
    if [_content(row) for row in before] != [_content(row) for row in now]:
        changes.append(_data_change(before, now))
    return changes


def _content(row: dict[str, Any]) -> tuple[str, ...]:
    return row["hash"], row["label"], row["split"]


def _data_change(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str:
    def missing_from(rows: list[dict[str, Any]], others: list[dict[str, Any]]) -> set[str]:
        known = {(row["hash"], row["label"]) for row in others}
        return {row["path"] for row in rows if (row["hash"], row["label"]) not in known}

    gone, new = missing_from(before, now), missing_from(now, before)
    kinds = {"edited": gone & new, "removed": gone - new, "added": new - gone}
    parts = [f"{kind} {some(sorted(paths), 3)}" for kind, paths in kinds.items() if paths]
    return f"the data changed ({'; '.join(parts) or 'its order, copies or split'})"


def _image_rows(job: Job, probabilities: np.ndarray | None = None) -> list[dict[str, Any]]:
    if job.data is None:
        return []
    evaluation = job.data.evaluation
    sides = {
        "train": job.data.train.items,
        "eval": evaluation.images.items,
        "left out": [] if evaluation.keeps_seen else evaluation.seen,
    }
    rows = [
        {column: getattr(item, column, None) for column in _IMAGE_COLUMNS} | {"split": split}
        for split, items in sides.items()
        for item in items
    ]
    if probabilities is not None:
        for row, each in zip(rows[len(job.data.train) :], probabilities, strict=False):
            row["prediction"] = job.data.classes[each.argmax()]
            row["probability"] = round(float(each.max()), 4)
    return rows


def _finish(
    run: Run, job: Job, network: Network, record: Record, ranks: Ranks, started: float
) -> None:
    """Weights first, and last of all the summary, which marks the run as finished."""
    from neonate.report.run_page import run_page

    run.save_weights(network.state_dict())
    run.save_weights(record.filters, files.FILTERS)
    if record.edge_maps:
        run.save_weights(record.edge_maps, files.EDGE_MAPS)
    probabilities = None
    if job.data is None:  # The last value of each metric, from whichever phase had it.
        metrics = [plan.task.metric for plan in job.plans]
        summary = {
            name: row[f"eval_{name}"]
            for row in record.rows
            for name in metrics
            if f"eval_{name}" in row
        }
    else:
        summary, probabilities = _evaluate(job, network)
        record.rows[-1]["eval_accuracy"] = summary["accuracy"]
        write_csv(run / files.IMAGES, _IMAGE_COLUMNS, _image_rows(job, probabilities))
    columns = list(dict.fromkeys(key for row in record.rows for key in row))
    write_csv(run / files.METRICS, columns, record.rows)
    summary |= {
        "train_seconds": round(record.seconds, 3),
        "train_flops": record.flops,
        "test_time_views": job.recipe.views,
        "init": job.recipe.init,
        "init_hash": job.start_hash,
        "versions": {
            "neonate": neonate.__version__,
            "torch": str(torch.__version__),
            "python": platform.python_version(),
        },
        "hardware": hardware(job.device)
        | {"precision": job.recipe.precision, "ranks": ranks.count},
    }
    page = run_page(job.name, job.recipe, job.plans, job.data, record, summary, probabilities)
    write_text(run / files.REPORT, page)
    write_json(run / files.SUMMARY, summary | {"total_seconds": round(perf_counter() - started, 3)})
    (run / files.CHECKPOINT).unlink(missing_ok=True)


def _evaluate(job: Job, network: Network) -> tuple[dict[str, Any], np.ndarray]:
    assert job.data is not None
    classes, evaluation = job.data.classes, job.data.evaluation
    probabilities = Classifier(network, job.config, job.device).on_decoded(evaluation.images)
    summary = score(evaluation, classes, probabilities.argmax(1))
    single = probabilities
    if job.recipe.views > 1:
        one_view = Classifier(network, job.config | {"views": 1}, job.device)
        single = one_view.on_decoded(evaluation.images)
    summary["single_view_accuracy"] = score(evaluation, classes, single.argmax(1))["accuracy"]
    summary["train_images"] = len(job.data.train)
    for name, count in Counter(item.label for item in job.data.train.items).items():
        summary["per_class"][name]["train_images"] = count
    return summary, probabilities
