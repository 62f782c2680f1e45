"""Planning a run that has unlabelled images: which of them it reads, and its three last phases."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from neonate.console import say
from neonate.data.labels import strata
from neonate.data.prepare import Prepared
from neonate.data.splits import hold_out
from neonate.data.unlabelled import Candidates, Unlabelled
from neonate.errors import InputError
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.job import Job
from neonate.recipe.guessing import ROUNDS, auto_batch_size, auto_views, most_unlabelled, phases_for
from neonate.recipe.schema import Phase
from neonate.recipe.settled import SettledPhase
from neonate.tasks.base import LabelTask
from neonate.training.guessing import MOST_ANCHORS
from neonate.training.plan import Plan, plan_phase
from neonate.training.pools import MixedPools, Pool, Pools

_LEAST_BLANK_SHARE = 0.2  # Of the labelled rows. Fewer blank ones are gaps, not a pool.
_MOST_CHECKED, _MOST_SPARED = 500, 0.34  # Every class gives at least one image.
_EARLY_SHARE = 0.35  # Of the views, before the check.
_TRUST = 0.5, 0.75, 1.0  # The share of the guesses that is learned: at first, midway and at last.


def with_unlabelled(
    job: Job, written: Phase, inputs: Inputs, fitted: Callable[[SettledPhase], SettledPhase]
) -> Job:
    """The job, or one that also learns from the unlabelled images if there are any.

    `written` is its last phase as given. `fitted` takes from a phase what the model cannot do.
    """
    assert job.data is not None
    recipe, listing = job.recipe, inputs.select(job.recipe).listing
    is_asked = inputs.unlabelled is not None
    if not is_asked and len(listing.blank) < _LEAST_BLANK_SHARE * len(listing.split("train")):
        return job
    if recipe.unlabelled.views == 0 or not recipe.phases[-1].epochs:
        why = "unlabelled.views is 0" if recipe.phases[-1].epochs else "the features stay frozen"
        say(f"The unlabelled images are not used, as {why}.")
        return job
    try:
        views, pool = _views_and_pool(job, job.data, inputs)
    except InputError as error:
        if is_asked:
            raise
        say(f"The rows with no label are not used. {error}")
        return job

    blank, evaluation = {item.path for item in listing.blank}, job.data.evaluation
    skipped = [each for each in evaluation.skipped if each.path not in blank] + pool.unreadable
    batch_size = recipe.unlabelled.batch_size
    if batch_size == "auto":  # One that the user chose may be all that fits in memory.
        alone, is_free = recipe.phases[-1], written.batch_size == "auto"
        batch_size = auto_batch_size(alone, views, job.data.spec) if is_free else alone.batch_size
    settings = recipe.unlabelled.changed(views=views, batch_size=batch_size)
    job = replace(
        job,
        recipe=recipe.changed(unlabelled=settings),
        data=replace(job.data, evaluation=replace(evaluation, skipped=skipped)),
        unlabelled=pool,
    )
    return replace(job, plans=[*job.plans[:-1], *_plans(job, views, batch_size, fitted)])


def _views_and_pool(job: Job, data: Prepared, inputs: Inputs) -> tuple[int, Unlabelled]:
    recipe, listing = job.recipe, inputs.select(job.recipe).listing
    offered = [*listing.blank, *inputs.unlabelled_items(data)]
    if not offered:
        raise InputError(
            "--unlabelled gives no image. 'rest' is what --per-class leaves out, and a table gives "
            "its rows with an empty label, though an empty cell of tags means that there are none."
        )
    candidates, views = Candidates.among(offered, listing, data, recipe), recipe.unlabelled.views
    if views == "auto":
        views = auto_views(recipe.phases[-1], len(data.learned), len(candidates.items))
    if candidates.items:
        pool = Unlabelled.sampled(candidates, most_unlabelled(views, data.spec), data, recipe)
        if len(pool.images):
            return views, pool
    raise InputError(
        "No unlabelled image is left: each is a labelled or a scored one, or a copy or of the "
        "group of a scored one. Give other images."
    )


def _plans(
    job: Job, views: int, batch_size: int, fitted: Callable[[SettledPhase], SettledPhase]
) -> list[Plan]:
    data, alone, pool = job.data, job.plans[-1], job.unlabelled
    assert data and pool and isinstance(alone.task, LabelTask)
    spec, is_checked = alone.pools.spec, _checked(job, data)
    kept_back = data.kept_back.copy()
    kept_back[~data.kept_back] = is_checked
    from_scratch = job.recipe.init == "none" and not alone.index
    labels, guesses, last = phases_for(
        alone.phase, batch_size, from_scratch, job.recipe.network.pool == "every"
    )
    labels = labels.changed(batch_size=min(labels.batch_size, int((~is_checked).sum())))
    # Numbered after the recipe's own phases, so that the fallback is the run with labels alone.
    recipe = job.recipe.changed(phases=(*job.recipe.phases, labels, fitted(guesses), fitted(last)))
    first = alone.index + 1
    images = data.learned.select(np.flatnonzero(is_checked))
    check = Pool(images, alone.task.targets(images.labels)) if len(images) else None

    def guessing(index: int, share: float, is_hidden: np.ndarray) -> Plan:
        count = ceil(share * views / ROUNDS)
        pools = MixedPools(recipe, index, alone.pools, pool.images, count, is_hidden)
        plan = plan_phase(recipe, index, pools, job.backbone, job.device)
        looked_at, flops = len(pool.images) + min(len(is_hidden), MOST_ANCHORS), list(plan.flops)
        for step in range(0, plan.steps, plan.steps_per_epoch):  # A forward pass is a third.
            flops[step] += looked_at * plan.flops[step - 1] // plan.batch_size // 3
        return replace(plan, flops=flops, keeps_head=True)

    fewer = Pools(recipe, first, spec, replace(data, kept_back=kept_back), job.device, alone.task)
    opening = plan_phase(recipe, first, fewer, job.backbone, job.device)
    early = guessing(first + 1, _EARLY_SHARE, is_checked)
    late = guessing(first + 2, 1 - _EARLY_SHARE, np.zeros_like(is_checked))
    return [
        replace(opening, check=check),
        replace(early, trust=_TRUST[:2], check=check),
        replace(late, trust=_TRUST[1:], fallback=alone),
    ]


def _checked(job: Job, data: Prepared) -> np.ndarray:
    """A mask of the labelled images that judge the guesses. The weights have seen none of them."""
    images, seen = data.learned, job.start.trained_on.identities()
    if not (share := min(job.recipe.unlabelled.check, _MOST_CHECKED / len(images))):
        return np.zeros(len(images), bool)
    mask = hold_out(
        images.items,
        strata(images.labels, data.reading),
        share,
        (job.recipe.seed, "check"),
        lambda item: seen.isdisjoint(item.identities),
    )
    if not 0 < mask.mean() <= max(_MOST_SPARED, 1.5 * share):
        say("The guesses cannot be checked: too few labelled images are new to the weights.")
        mask[:] = False
    return mask
