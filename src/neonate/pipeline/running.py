"""A planned job in, a finished run folder out."""

from contextlib import nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any

from neonate.console import say, silenced
from neonate.errors import resumable
from neonate.pipeline.finishing import finish
from neonate.pipeline.folds import OutOfFold, fold_folder, out_of_fold
from neonate.pipeline.job import Job
from neonate.pipeline.opening import check_output, open_run
from neonate.report.board import tensorboard
from neonate.report.briefing import job_description
from neonate.runs import run as files
from neonate.runs.formats import upgraded_checkpoint
from neonate.runs.places import claimed
from neonate.runs.run import Run
from neonate.runs.start import backbone_weights
from neonate.training.ranks import Ranks
from neonate.training.session import train_phases


def run_job(job: Job, folder: Path, resume: bool, started: float | None = None) -> Run:
    """`started` is when the work on this run began, by `perf_counter`."""
    started = started or perf_counter()
    run, ranks = Run(folder), Ranks.join(job.device)
    with resumable(folder), claimed(folder) if ranks.leads else nullcontext():
        if ranks.leads:
            check_output(folder, resume)
            open_run(run, job)
            for number, fold in enumerate(job.folds, 1):  # So that resuming finds their recipes.
                open_run(Run(fold_folder(folder, number)), fold)
        if ranks.from_leader(lambda: run.is_finished):
            say(f"'{run}' is already finished.")
            weights = ranks.from_leader(lambda: backbone_weights(run))
            job.backbone.load_state_dict(weights)  # It may be the caller's own module.
            (run / files.CHECKPOINT).unlink(missing_ok=True)
            return run
        say(job_description(job.recipe, job.plans, job.data, job.device))
        held = _run_folds(job, folder, ranks)
        # Another machine may not have the folder, and a slow rank might read a newer file.
        if checkpoint := ranks.from_leader(run.checkpoint):
            checkpoint = upgraded_checkpoint(checkpoint, [plan.task.name for plan in job.plans])
            say(f"Resuming after step {checkpoint['record']['step']}.")
            started -= checkpoint["total_seconds"]
        elif resume and not job.folds:
            say(f"There is no checkpoint in '{run}', so this run starts from its beginning.")

        def save(content: dict[str, Any]) -> None:
            run.save_checkpoint(content | {"total_seconds": perf_counter() - started})

        with tensorboard(run / "tensorboard", job.recipe.tensorboard and ranks.leads) as log:
            network, record = train_phases(
                job.recipe, job.plans, job.backbone, job.device, ranks, checkpoint, save, log
            )
            if ranks.leads:
                finish(run, job, network, record, held, ranks, started)
                log(record.rows)
        ranks.from_leader(lambda: None)
    return run


def _run_folds(job: Job, folder: Path, ranks: Ranks) -> OutOfFold | None:
    runs = []
    for number, fold in enumerate(job.folds, 1):
        say(f"Fold {number} of {len(job.folds)}.")
        with silenced(messages_only=True):
            runs.append(run_job(fold, fold_folder(folder, number), resume=True))
    return out_of_fold(job.folds, runs) if runs and ranks.leads else None
