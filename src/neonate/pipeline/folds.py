"""A run whose score comes from other runs, each of which left one fold of the images out."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from neonate.console import silenced
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.job import Job
from neonate.pipeline.settling import plan_job
from neonate.recipe.schema import Recipe
from neonate.runs.classifier import Classifier
from neonate.runs.run import FOLDS, Run
from neonate.tasks.base import Answer


class OutOfFold(NamedTuple):
    """What models made of images that they had not learned from."""

    answers: dict[str, Answer]  # By path.
    evidence: Tensor
    fell_back: int  # How many of the models had unlabelled images, and did without them.


def fold_folder(folder: Path, number: int) -> Path:
    return folder / FOLDS / str(number)


def plan_with_folds(
    recipe: Recipe,
    inputs: Inputs | None,
    device: torch.device,
    module: nn.Module | None = None,
    saved: Callable[[int], Recipe | None] = lambda number: None,
) -> Job:
    """As `plan_job`, with the folds' jobs too. Each settles by its own training images alone.

    `saved` gives a fold's recipe if it was settled before.
    """
    if inputs is None or recipe.data.fold or not recipe.data.folds:
        return plan_job(recipe, inputs, device, module)
    job = plan_job(recipe.changed(monitor="off"), inputs, device, module)
    return replace(job, folds=plan_folds(recipe, inputs, device, module, saved))


def plan_folds(
    recipe: Recipe,
    inputs: Inputs,
    device: torch.device,
    module: nn.Module | None = None,
    saved: Callable[[int], Recipe | None] = lambda number: None,
) -> list[Job]:
    jobs = []
    for number in range(1, (recipe.data.folds or 0) + 1):
        own = recipe.changed(data=recipe.data.changed(fold=number), monitor="off")
        with silenced(messages_only=True):
            jobs.append(plan_job(saved(number) or own, inputs, device, deepcopy(module)))
    return jobs


def classifier_of(job: Job, run: Run) -> Classifier:
    return Classifier.load(run, job.device, job.own_module)


def out_of_fold(jobs: Sequence[Job], runs: Sequence[Run]) -> OutOfFold:
    answers: dict[str, Answer] = {}
    evidence = []
    for job, run in zip(jobs, runs, strict=True):
        assert job.data is not None
        classifier, images = classifier_of(job, run), job.data.evaluation.images
        paths = [item.path for item in images.items]
        rows = classifier.rows_for(images)
        answers |= dict(zip(paths, classifier.answers_in(rows), strict=True))
        evidence.append(classifier.task.evidence(rows[:, :-1], images.labels))
    checks = (run.summary.get("unlabelled_check") for run in runs)
    return OutOfFold(answers, torch.cat(evidence), sum(x["fell_back"] for x in checks if x))
