"""Running arms over paired seeds, and reusing the runs that are already there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Literal

import torch

from neonate.console import say, silenced
from neonate.data.decoding import digest
from neonate.devices import hardware
from neonate.errors import InputError, resumable
from neonate.files import read_sealed, write_sealed
from neonate.pipeline.folds import plan_with_folds
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.job import Job
from neonate.pipeline.running import run_job
from neonate.plugins import source_of
from neonate.recipe.loading import as_table, differences
from neonate.recipe.schema import Recipe
from neonate.recipe.settled import SettledRecipe
from neonate.runs.classifier import Classifier
from neonate.runs.places import claimed, contents
from neonate.runs.run import Run
from neonate.studies.arms import Arm
from neonate.studies.contrasts import contrasts
from neonate.studies.presentation import Comparison, differences_table
from neonate.studies.probes import check_can_probe, mean_corruption_error, robustness
from neonate.studies.results import arm_result
from neonate.studies.shape_bias import drawn_shape_bias
from neonate.text import flops, table
from neonate.training.ranks import Ranks
from neonate.version import code_hash

_TRIALS, _PROBES = "trials", "probes.json"


@dataclass(frozen=True)
class Study:
    title: str
    inputs: Inputs
    arms: Sequence[Arm]
    seeds: int
    device: torch.device
    equal: Literal["epochs", "flops"] | None = None
    probe: bool = False
    caveat: str = ""  # Shown wherever the result is.

    def __post_init__(self) -> None:
        if self.seeds < 1:
            raise InputError("--seeds must be at least 1.")
        if self.equal not in ("epochs", "flops", None):
            raise InputError(f"--equal is 'epochs' or 'flops', not '{self.equal}'.")
        if len({arm.name for arm in self.arms}) < len(self.arms):
            raise InputError("The same arm is given twice. Remove one.")
        if len({arm.recipe.seed for arm in self.arms}) > 1:
            raise InputError("Arms share their seeds. Set the first for all with --set seed=N.")
        if Ranks.join(self.device).count > 1:
            raise InputError("A study runs in one process. Start it without torchrun.")

    def jobs(self, seed_number: int) -> list[Job]:
        """Every arm's job for one seed. They share the split, the order of images and the flips."""
        seed = self.arms[0].recipe.seed + seed_number
        jobs: list[Job] = []
        for arm in self.arms:
            recipe = arm.recipe.changed(seed=seed, description=self.caveat or arm.name)
            job = plan_with_folds(recipe, self.inputs, self.device)
            if self.equal and jobs:
                job = self._stretched(job, self._budget(jobs[0]) / self._budget(job))
            if self.probe and job.folds:
                raise InputError(
                    "--probe needs images that the model has not learned, so no folds."
                )
            if self.probe:
                check_can_probe(job.plans[-1].task, job.plans[-1].pools.spec)
            jobs.append(job)
            if _scored_on(job) != _scored_on(jobs[0]):
                raise InputError(
                    f"Arms '{self.arms[0].name}' and '{arm.name}' would be scored on different "
                    "images. Give them the same data settings, or --eval images that none has seen."
                )
        return jobs

    def _budget(self, job: Job) -> float:
        last = job.recipe.phases[-1]
        passes = last.epochs * (
            last.focus if last.hurry else 1
        )  # A hurried epoch is a part of one.
        return job.flops if self.equal == "flops" else passes

    def _stretched(self, job: Job, factor: float) -> Job:
        def longer(recipe: SettledRecipe) -> Recipe:
            phases = (each.changed(epochs=round(each.epochs * factor, 3)) for each in recipe.phases)
            pool = recipe.unlabelled
            pool = pool if pool.views == "auto" else pool.changed(views=round(pool.views * factor))
            return recipe.changed(phases=tuple(phases), unlabelled=pool)

        folds = {number: longer(each.recipe) for number, each in enumerate(job.folds, 1)}
        return plan_with_folds(longer(job.recipe), self.inputs, self.device, saved=folds.get)


def run_study(study: Study, folder: Path, first_jobs: list[Job]) -> Comparison:
    """`first_jobs` are those of seed number 0: planning them has checked every arm."""
    found = contents(folder)
    if found and _TRIALS not in found:
        raise InputError(f"'{folder}' is not empty, and is not a study. Give --out a new folder.")
    names = [arm.name for arm in study.arms]
    settings = differences(*(job.recipe for job in first_jobs))
    if settings:
        say(f"The arms differ in:\n{table(*differences_table(names, settings))}")
    total = study.seeds * sum(job.flops for job in first_jobs)
    say(f"{study.seeds * len(names)} runs, {flops(total)} in all, in '{folder}'.")

    runs: list[list[Run]] = [[] for _ in names]
    probes: list[list[dict[str, float]]] = [[] for _ in names]
    with resumable(folder), claimed(folder):
        for number in range(study.seeds):
            for index, job in enumerate(study.jobs(number) if number else first_jobs):
                run = _run_or_reuse(job, names[index], folder)
                runs[index].append(run)
                probes[index].append(_probed(run, job) if study.probe else {})
        metric = first_jobs[0].plans[-1].task.metric
        with_first = [None, *contrasts([(each, runs[0]) for each in runs[1:]], metric)]
        results = [
            arm_result(*each, runs[0], metric)
            for each in zip(study.arms, runs, probes, with_first, strict=True)
        ]
        result = Comparison(study.title, study.caveat, results, settings, folder)
        result.save()
    return result


def fingerprint(job: Job) -> str:
    """Equal for two jobs only if their recipe, data, starting weights, code and hardware are."""
    assert job.data is not None
    content = [
        as_table(job.recipe.changed(description="")),
        job.config,
        job.data.train.fingerprint(),
        _scored_on(job),
        job.unlabelled and job.unlabelled.images.fingerprint(),
        code_hash(),
        list(map(source_of, job.recipe.plugins)),
        str(torch.__version__),
        hardware(job.device),  # Seconds are compared too.
    ]
    return digest(json.dumps(content).encode())[:16]


def _scored_on(job: Job) -> str:
    assert job.data is not None
    return job.data.evaluation.images.fingerprint()


def _run_or_reuse(job: Job, name: str, folder: Path) -> Run:
    run = Run(folder / _TRIALS / f"seed{job.recipe.seed}-{fingerprint(job)}")
    reused = run.is_finished
    if not reused:
        with silenced(messages_only=True):
            run_job(job, run.folder, resume=True, started=perf_counter())
    metric = job.plans[-1].task.metric
    score = metric.shown(run.summary[metric.key])
    say(f"{name}, seed {job.recipe.seed}: {score}{' (reused)' if reused else ''}")
    return run


def _probed(run: Run, job: Job) -> dict[str, float]:
    assert job.data is not None
    if not (run / _PROBES).is_file():
        classifier = Classifier.load(run, job.device)
        scores = robustness(classifier, job.data.evaluation.images)
        scores["mean_corruption_error"] = mean_corruption_error(scores)
        scores["shape_bias"] = drawn_shape_bias(classifier).share
        write_sealed(run / _PROBES, {"scores": scores})
    return read_sealed(run / _PROBES)["scores"]
