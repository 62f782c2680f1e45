"""Scoring a trained network, and writing the files of a finished run."""

import platform
from time import perf_counter
from typing import Any

import torch

import neonate
from neonate.data.families import connected
from neonate.data.images import Images, spread
from neonate.devices import hardware
from neonate.files import write_csv, write_sealed, write_text
from neonate.models.network import Network
from neonate.pipeline.folds import OutOfFold
from neonate.pipeline.image_table import write_image_table
from neonate.pipeline.job import Job
from neonate.runs import run as files
from neonate.runs.classifier import Classifier
from neonate.runs.familiarity import MOST_IMAGES, Familiarity
from neonate.runs.run import Run
from neonate.runs.scores import score
from neonate.runs.seen import save_seen
from neonate.tasks.base import Answer
from neonate.training.ranks import Ranks
from neonate.training.record import Record
from neonate.version import code_hash


def finish(
    run: Run,
    job: Job,
    network: Network,
    record: Record,
    held: OutOfFold | None,
    ranks: Ranks,
    started: float,
) -> None:
    """Weights first, and last of all the summary, which marks the run as finished."""
    from neonate.report.run_page import run_page

    run.save_weights(network.state_dict())
    run.save_weights(record.filters, files.FILTERS)
    for task, examples in record.examples.items():
        run.save_examples(task, examples)
    config, classifier = job.config, None
    answers: list[Answer] = []
    if job.data is None:
        summary = _last_scores(job, record)
    else:
        classifier = Classifier(network, config, job.device)
        _calibrate(classifier, job, record, held)
        config["task_settings"] = classifier.task.settings()
        classifier.familiarity = _familiarity(classifier, job.data.learned)
        run.save_weights(classifier.familiarity.state_dict(), files.FAMILIARITY)
        summary, answers = _scores(job, classifier, config, held)
        summary |= _unlabelled(job, record, held)
        metric = classifier.task.metric.key
        record.rows[-1][f"eval_{metric}"] = summary[metric]
        write_image_table(run, job, list(map(classifier.task.cells, answers)))
    columns = list(dict.fromkeys(key for row in record.rows for key in row))
    write_csv(run / files.METRICS, columns, record.rows)
    signatures = (each.signatures if each else None for each in (job.data, job.unlabelled))
    save_seen(run, job.start.trained_on, *signatures)
    run.seal(config)
    summary |= _circumstances(job, record, ranks)
    # With folds, the mistakes are other models', which this one cannot explain.
    explainer = None if held else classifier
    plans = record.followed(job.plans)
    page = run_page(job.name, job.recipe, plans, job.data, record, summary, answers, explainer)
    write_text(run / files.REPORT, page)
    write_sealed(
        run / files.SUMMARY, summary | {"total_seconds": round(perf_counter() - started, 3)}
    )
    (run / files.CHECKPOINT).unlink(missing_ok=True)


def _calibrate(classifier: Classifier, job: Job, record: Record, held: OutOfFold | None) -> None:
    assert job.data is not None
    evidence = held.evidence if held else record.evidence
    if images := job.data.calibration:
        evidence = classifier.task.evidence(classifier.outputs_for(images), images.labels)
    if job.recipe.calibrate or not classifier.task.picks_largest:
        classifier.task.calibrate(evidence)
        if evidence is None and record.followed(job.plans)[-1].trust:
            check = job.plans[-2].check
            outputs = record.check_outputs
            classifier.task.allow_for_guesses(
                None if check is None or outputs is None else (outputs.cpu(), check.targets)
            )


def _familiarity(classifier: Classifier, images: Images) -> Familiarity:
    images = images.select(spread(len(images), MOST_IMAGES))
    families = torch.zeros(len(images), dtype=torch.int64)
    for number, family in enumerate(connected([item.identities for item in images.items])):
        families[family] = number
    descriptions = classifier.applied_to(images, classifier.model.descriptions)
    return Familiarity.fit(descriptions, families).to(classifier.device)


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
    job: Job, classifier: Classifier, config: dict[str, Any], held: OutOfFold | None
) -> tuple[dict[str, Any], list[Answer]]:
    assert job.data is not None
    evaluation, task = job.data.evaluation, classifier.task
    answers = (
        [held.answers[item.path] for item in evaluation.images.items]
        if held
        else classifier.answers_for(evaluation.images)
    )
    summary = one_view = score(evaluation, task, answers)
    if job.recipe.views > 1 and not held:
        plain = Classifier(classifier.model.network, config | {"views": 1}, job.device)
        one_view = score(evaluation, task, plain.answers_for(evaluation.images))
    if job.recipe.views == 1 or not held:
        summary[f"single_view_{task.metric.key}"] = one_view[task.metric.key]
    summary["folds"] = len(job.folds)
    summary["train_images"] = len(job.data.train)
    summary["calibration_images"] = len(job.data.calibration)
    both = job.data.train.items + ([] if held else evaluation.images.items + evaluation.left_out)
    summary["copies"] = len(both) - len({item.picture for item in both})
    counts = job.data.counts(job.data.train)
    for name, each in summary.get("per_class", {}).items():
        each["train_images"] = counts[name]
    return summary, answers


def _unlabelled(job: Job, record: Record, held: OutOfFold | None) -> dict[str, Any]:
    if (pool := job.unlabelled) is None:
        return {"unlabelled_images": 0}
    return {
        "unlabelled_images": len(pool.images),
        "unlabelled_offered": pool.offered,
        "unlabelled_left_out": pool.left_out,
        "unlabelled_check": record.verdict or None,
        "unlabelled_folds_fell_back": held.fell_back if held else 0,
    }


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
