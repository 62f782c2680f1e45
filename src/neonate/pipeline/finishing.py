"""Scoring a trained network, and writing the files of a finished run."""

import platform
from time import perf_counter
from typing import Any

import torch

import neonate
from neonate.devices import hardware
from neonate.files import write_csv, write_sealed, write_text
from neonate.models.network import Network
from neonate.pipeline.image_table import write_image_table
from neonate.pipeline.job import Job
from neonate.runs import run as files
from neonate.runs.classifier import Classifier
from neonate.runs.run import Run
from neonate.runs.scores import score
from neonate.runs.seen import save_seen
from neonate.tasks.base import Answer
from neonate.training.loop import Record
from neonate.training.ranks import Ranks
from neonate.version import code_hash


def finish(
    run: Run, job: Job, network: Network, record: Record, ranks: Ranks, started: float
) -> None:
    """Weights first, and last of all the summary, which marks the run as finished."""
    from neonate.report.run_page import run_page

    run.save_weights(network.state_dict())
    run.save_weights(record.filters, files.FILTERS)
    for task, examples in record.examples.items():
        run.save_examples(task, examples)
    config = job.config
    answers: list[Answer] = []
    if job.data is None:
        summary = _last_scores(job, record)
    else:
        classifier = Classifier(network, config, job.device)
        if calibration := job.data.calibration:
            outputs = torch.cat(list(classifier.outputs_for(calibration)))
            classifier.task.calibrate(outputs, calibration.labels)
            config["task_settings"] = classifier.task.settings()
        summary, answers = _scores(job, classifier, config)
        metric = classifier.task.metric.key
        record.rows[-1][f"eval_{metric}"] = summary[metric]
        write_image_table(run, job.data, list(map(classifier.task.cells, answers)))
    columns = list(dict.fromkeys(key for row in record.rows for key in row))
    write_csv(run / files.METRICS, columns, record.rows)
    save_seen(run, job.start.trained_on, job.data.signatures if job.data else None)
    run.seal(config)
    summary |= _circumstances(job, record, ranks)
    page = run_page(job.name, job.recipe, job.plans, job.data, record, summary, answers)
    write_text(run / files.REPORT, page)
    write_sealed(
        run / files.SUMMARY, summary | {"total_seconds": round(perf_counter() - started, 3)}
    )
    (run / files.CHECKPOINT).unlink(missing_ok=True)


def _last_scores(job: Job, record: Record) -> dict[str, Any]:
    """The last value of each metric, from whichever phase had it."""
    metrics = [plan.task.metric for plan in job.plans]
    scores = {
        metric.key: row[f"eval_{metric.key}"]
        for row in record.rows
        for metric in metrics
        if f"eval_{metric.key}" in row
    }
    return scores | {"metrics": {metric.key: metric.title for metric in metrics}}


def _scores(
    job: Job, classifier: Classifier, config: dict[str, Any]
) -> tuple[dict[str, Any], list[Answer]]:
    assert job.data is not None
    evaluation, task = job.data.evaluation, classifier.task
    answers = classifier.answers_for(evaluation.images)
    summary = one_view = score(evaluation, task, answers)
    if job.recipe.views > 1:
        plain = Classifier(classifier.model.network, config | {"views": 1}, job.device)
        one_view = score(evaluation, task, plain.answers_for(evaluation.images))
    summary[f"single_view_{task.metric.key}"] = one_view[task.metric.key]
    summary["train_images"] = len(job.data.train)
    summary["calibration_images"] = len(job.data.calibration)
    both = [*job.data.train.items, *evaluation.images.items, *evaluation.left_out]
    summary["copies"] = len(both) - len({item.picture for item in both})
    counts = job.data.counts(job.data.train)
    for name, each in summary.get("per_class", {}).items():
        each["train_images"] = counts[name]
    return summary, answers


def _circumstances(job: Job, record: Record, ranks: Ranks) -> dict[str, Any]:
    return {
        "train_seconds": round(record.seconds, 3),
        "train_flops": record.flops,
        "test_time_views": job.recipe.views,
        "init": job.start.kind,
        "init_hash": job.start_hash,
        "versions": {
            "neonate": neonate.__version__,
            "code": code_hash(),
            "torch": str(torch.__version__),
            "python": platform.python_version(),
        },
        "hardware": hardware(job.device)
        | {"precision": job.recipe.precision, "ranks": ranks.count},
    }
