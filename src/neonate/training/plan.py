"""Everything about a phase that is known before it starts: its steps, states, head and cost."""

from copy import deepcopy
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch

from neonate.data.augment import FLIP_COUNTS
from neonate.development.growth import Growth
from neonate.development.schedule import State
from neonate.errors import InputError
from neonate.models.backbone import Backbone
from neonate.models.heads import HeadShape
from neonate.models.network import Network
from neonate.recipe.settled import SettledPhase, SettledRecipe
from neonate.spec import ImageSpec
from neonate.tasks.base import Task
from neonate.training.dry_run import SHAPE_ERRORS, Cost, feature_shape, gives_outputs, image_cost
from neonate.training.limits import check_length, check_memory, check_recall
from neonate.training.pools import Pool, Pools, seed_from
from neonate.training.sight import check_retina


@dataclass(frozen=True)
class Plan:
    index: int  # Among the seeds of its random choices.
    phase: SettledPhase
    pools: Pools
    head: HeadShape
    steps_per_epoch: int
    states: list[State]  # At each step.
    flops: list[int]  # Of each step's forward and backward pass.
    fitting_flops: int  # Of the forward passes for a fitted head.
    # The rest are for the phases of a run with unlabelled images.
    keeps_head: bool = False  # Of the phase before.
    trust: tuple[float, float] | None = None  # The share of guesses learned, at first and at last.
    check: Pool | None = None  # Labelled images that it does not learn, and is scored on.
    fallback: Plan | None = None  # Taken instead, if the check finds that guesses did harm.

    @property
    def task(self) -> Task:
        return self.pools.task

    @property
    def batch_size(self) -> int:
        return self.phase.batch_size

    @property
    def steps(self) -> int:
        return len(self.states)


def plan_phase(
    recipe: SettledRecipe, index: int, pools: Pools, backbone: Backbone, device: torch.device
) -> Plan:
    """A model that cannot follow the schedule is refused here."""
    phase, task, spec = recipe.phases[index], pools.task, pools.spec.at(recipe.input_size)
    check_retina(phase)
    check_recall(phase, pools)
    steps_per_epoch = ceil(pools.count * phase.focus / phase.batch_size)
    check_length(phase, steps_per_epoch)
    if not phase.epochs and phase.head != "fitted":
        raise InputError("With 0 epochs nothing is learned. Give more, or add --set head=fitted.")
    steps = max(1, round(phase.epochs * steps_per_epoch)) if phase.epochs else 0
    draws = np.random.default_rng(seed_from(recipe.seed, index)).random(steps).tolist()
    states = [phase.schedule.at(step / steps, draw) for step, draw in enumerate(draws)]

    trial = deepcopy(backbone).cpu().eval()
    growth = Growth(trial, trial.blocks())
    _check_growth(recipe.model, phase, growth)
    growth.apply(phase.schedule.at(1))
    head = _head_shape(recipe.model, phase, task, trial, spec)
    network = Network(trial, task.build_head(head), task.reads_maps).eval()
    costs: dict[object, Cost] = {}
    flops = []
    for state in states:
        key = (size := spec.size.times(state.size)), growth.structure(state)
        if key not in costs:
            growth.apply(state)
            try:
                costs[key] = image_cost(network, spec.at(size))
            except SHAPE_ERRORS as error:
                raise InputError(
                    f"Model '{recipe.model}' cannot run stage {state.stage + 1} of the schedule, "
                    f"at {size} px ({_first_line(error)}). Raise --size, or change that stage."
                ) from error
        flops.append(costs[key].flops * phase.batch_size)
    kept = max((each.values_kept for each in costs.values()), default=0)
    check_memory(recipe, phase, pools, network, kept, device)
    fitting = image_cost(network, spec).flops // 3 * pools.count if phase.head == "fitted" else 0
    return Plan(index, phase, pools, head, steps_per_epoch, states, flops, fitting)


def _head_shape(
    model: str, phase: SettledPhase, task: Task, backbone: Backbone, spec: ImageSpec
) -> HeadShape:
    try:
        features = feature_shape(backbone, spec, task.reads_maps)
    except SHAPE_ERRORS as error:
        raise InputError(
            f"Model '{model}' cannot take {spec.size} px images of {spec.channels} float32 "
            f"channels ({_first_line(error)}). Change --size or the model."
        ) from error
    if task.reads_maps:
        return HeadShape(task.name, features, spec.width)
    if gives_outputs(backbone, features, task.outputs):
        if phase.head == "fitted" and not backbone.last_layer():
            raise InputError(
                "A fitted head needs a module that ends in nn.Linear, or gives features."
            )
        return HeadShape("none", features, task.outputs)
    flips = FLIP_COUNTS[phase.augment.flip] if phase.augment.tell_head else 1
    return HeadShape(task.name, features, task.outputs, phase.hidden, phase.dropout, flips)


def _check_growth(model: str, phase: SettledPhase, growth: Growth) -> None:
    states = [phase.schedule.at(start) for start in phase.schedule.starts]
    if not growth.layers and any(state.grown < 1 for state in states):
        raise InputError(
            f"Model '{model}' has no layers that can grow. "
            "Use fast, growing-vgg or a ResNet, or set schedule.off=[grown]."
        )
    if (frozen := max(state.frozen for state in states)) > len(growth.blocks):
        raise InputError(
            f"'schedule.stages.frozen' is {frozen}, but model '{model}' has only "
            f"{len(growth.blocks)} blocks."
        )


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
