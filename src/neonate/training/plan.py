"""Everything about a phase that is known before it starts: its steps, states, head and cost."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from neonate.data.augment import FLIP_COUNTS
from neonate.development.growth import Growth
from neonate.development.schedule import State
from neonate.errors import InputError
from neonate.models.backbone import Backbone, OwnModule
from neonate.models.network import HeadShape, Network
from neonate.recipe.schema import Phase, Recipe, settled
from neonate.synthetic.generator import class_counts
from neonate.training.pools import Pools, seed_from
from neonate.training.tasks import Classes, Edges, Task

_SHAPE_ERRORS = (AssertionError, RuntimeError)  # timm asserts; torch raises.
_MOST_RECALLED = 10**8  # Images times classes. Two copies take 800 MB, in each checkpoint too.


@dataclass(frozen=True)
class Plan:
    index: int
    phase: Phase
    pools: Pools
    task: Task
    head: HeadShape
    batch_size: int
    steps_per_epoch: int
    states: list[State]  # At each step.
    flops: list[int]  # Of each step's forward and backward pass.

    @property
    def steps(self) -> int:
        return len(self.states)


def plan_phase(recipe: Recipe, index: int, pools: Pools, backbone: Backbone, classes: int) -> Plan:
    """Also a dry run: a model that cannot follow the schedule is refused here."""
    phase, side = recipe.phases[index], settled(recipe.size)
    if phase.recall and pools.count * classes > _MOST_RECALLED:
        raise InputError(
            f"'recall' keeps a number for each image and class, {_MOST_RECALLED:,} at most. "
            f"For {pools.count:,} images of {classes:,} classes, add --set recall=0."
        )
    batch_size = min(settled(phase.batch_size), pools.count)
    steps_per_epoch = ceil(pools.count * phase.focus / batch_size)
    steps = max(1, round(settled(phase.epochs) * steps_per_epoch))
    draws = np.random.default_rng(seed_from(recipe.seed, index)).random(steps).tolist()
    states = [phase.schedule.at(step / steps, draw) for step, draw in enumerate(draws)]

    counts = (classes,) if phase.source == "given" else class_counts(phase)
    weights = list(phase.world.labels.values()) if phase.source == "scenes" else [1.0]
    task = Edges() if phase.task == "edges" else Classes(counts, weights, phase.label_smoothing)

    trial = deepcopy(backbone).cpu().eval()
    growth = Growth(trial, trial.blocks())
    _check_growth(recipe, phase, growth)
    growth.apply(phase.schedule.at(1))
    try:
        features = feature_shape(trial, side, maps=phase.task == "edges")
    except _SHAPE_ERRORS as error:
        raise InputError(
            f"Model '{recipe.model}' cannot take {side} px images of 3 float32 channels "
            f"({str(error).splitlines()[0]}). Change --size or the model."
        ) from error
    head = _head_shape(phase, features, sum(counts), side, backbone)

    network = Network(trial, head.build()).eval()
    costs: dict[object, int] = {}
    flops = []
    for state in states:
        key = state.pixels(side), growth.structure(state)
        if key not in costs:
            growth.apply(state)
            costs[key] = _image_flops(network, state, side, recipe.model)
        flops.append(costs[key] * batch_size)
    return Plan(index, phase, pools, task, head, batch_size, steps_per_epoch, states, flops)


def feature_shape(backbone: Backbone, side: int, maps: bool = False) -> tuple[int, ...]:
    """The shape of one image's features. This leaves the backbone in evaluation mode."""
    images = torch.zeros(1, 3, side, side, device=next(backbone.parameters()).device)
    with torch.no_grad(), ExitStack() as hooks:
        for layer in backbone.modules():
            if isinstance(layer, nn.Conv2d) and max(layer.stride) > 1:
                hooks.enter_context(layer.register_forward_pre_hook(_refuse_one_pixel))
        return tuple((backbone.eval().maps if maps else backbone.eval())(images).shape[1:])


def _refuse_one_pixel(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """There, oneDNN's bf16 gradient of the weights holds uninitialised memory (torch 2.14)."""
    if min(inputs[0].shape[-2:]) == 1:
        raise RuntimeError("a strided convolution is left a map of one pixel")


def features_if_possible(backbone: Backbone, side: int) -> tuple[int, ...] | None:
    try:
        return feature_shape(backbone, side)
    except _SHAPE_ERRORS:
        return None


def gives_scores(backbone: Backbone, features: tuple[int, ...] | None, classes: int) -> bool:
    """Whether this is the user's module, and needs no head."""
    return isinstance(backbone, OwnModule) and features == (classes,)


def _head_shape(
    phase: Phase, features: tuple[int, ...], outputs: int, side: int, backbone: Backbone
) -> HeadShape:
    if phase.task == "edges":
        return HeadShape("edges", features, side)
    if gives_scores(backbone, features, outputs):
        return HeadShape("none", features, outputs)
    flips = FLIP_COUNTS[phase.augment.flip] if phase.augment.tell_head else 1
    return HeadShape("classes", features, outputs, phase.hidden, phase.dropout, flips)


def _check_growth(recipe: Recipe, phase: Phase, growth: Growth) -> None:
    states = [phase.schedule.at(start) for start in phase.schedule.starts]
    if not growth.layers and any(state.grown < 1 for state in states):
        raise InputError(
            f"Model '{recipe.model}' has no layers that can grow. "
            "Use fast, growing-vgg or a ResNet, or set schedule.off=[grown]."
        )
    if (frozen := max(state.frozen for state in states)) > len(growth.blocks):
        raise InputError(
            f"'schedule.stages.frozen' is {frozen}, but model '{recipe.model}' has only "
            f"{len(growth.blocks)} blocks."
        )


def _image_flops(network: Network, state: State, side: int, model: str) -> int:
    pixels = state.pixels(side)
    try:
        with torch.enable_grad(), FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 3, pixels, pixels)).sum().backward()
    except _SHAPE_ERRORS as error:
        raise InputError(
            f"Model '{model}' cannot run stage {state.stage + 1} of the schedule, at {pixels} px "
            f"({str(error).splitlines()[0]}). Raise --size, or change that stage."
        ) from error
    return counter.get_total_flops()
