"""From a recipe as written to a job, in one pass: each choice uses only those before it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Literal

import torch
from torch import nn

from neonate.console import say, silenced
from neonate.data.augment import FLIP_COUNTS, has_upright
from neonate.data.prepare import Prepared
from neonate.devices import has_bf16, keep_freed_memory
from neonate.errors import InputError, missing_extra, some
from neonate.models.backbone import Backbone
from neonate.models.network import OWN_MODULE, Architecture
from neonate.pipeline.fine_tuning import gains_by_fine_tuning, head_alone
from neonate.pipeline.guessing import with_unlabelled
from neonate.pipeline.hurrying import hurried_if_possible
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.job import Job
from neonate.pipeline.sizing import View, settle_view
from neonate.recipe.defaults import Weights, settle_phase
from neonate.recipe.schema import Recipe
from neonate.recipe.settled import SettledPhase, SettledRecipe
from neonate.runs.start import Start, choose_start, weights_hash
from neonate.spec import ImageSpec
from neonate.tasks import task_named
from neonate.training.dry_run import features_if_possible, gives_outputs
from neonate.training.plan import plan_phase
from neonate.training.pools import Pools, task_name
from neonate.training.ranks import Ranks

_MOST_CORRECTIONS = 10_000  # The head learns one for each flip and class.


def pretraining_part(recipe: Recipe) -> Recipe:
    """The recipe without its phases on the user's images."""
    if not (phases := tuple(phase for phase in recipe.phases if phase.source != "given")):
        raise InputError(
            "This recipe has no phase on generated images. Run it with `neonate train`."
        )
    if recipe.data.edges and not any(task_named(task_name(phase)).reads_maps for phase in phases):
        raise InputError("This recipe has no phase that learns edges. Leave out --data.")
    return recipe.changed(phases=phases)


def plan_job(
    recipe: Recipe, inputs: Inputs | None, device: torch.device, module: nn.Module | None = None
) -> Job:
    """Without `inputs`, every phase must have generated images."""
    keep_freed_memory()
    _check_request(recipe, inputs, module)
    start = choose_start(recipe if module is None else recipe.changed(model=OWN_MODULE), module)
    recipe = _with_inherited_groups(recipe, start, inputs)
    view, data = settle_view(recipe, start, inputs.select(recipe) if inputs else None)
    seen_spec, network = view.spec, view.network
    spec = seen_spec.at(seen_spec.size.times(recipe.margin))
    architecture = Architecture(start.model, **network.model_dump())

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        backbone = architecture.build(seen_spec, module, start.is_from_timm)
        start.load_into(backbone, spec.channels)
        start_hash = None if start.init == "none" else weights_hash(backbone)
        pools = [Pools(recipe, index, spec, data, device) for index in range(len(recipe.phases))]
        phases = tuple(
            _settle_phase(recipe, index, each, start, backbone, view, data)
            for index, each in enumerate(pools)
        )
        choices = {
            "model": start.model,
            "init": start.init,
            "size": seen_spec.size.written,
            "channels": spec.channels,
            "network": network,
            "precision": _precision(recipe, device),
            "views": 1 if phases[-1].augment.flip == "none" else recipe.views,
            "phases": phases,
        }
        settled = SettledRecipe.model_validate(dict(recipe) | choices)
        is_free = recipe.phases[-1].epochs == recipe.phases[-1].optimizer.lr == "auto"
        if data and is_free and [x.head for x in phases] == ["fitted"]:
            trial = partial(gains_by_fine_tuning, settled, data, spec, backbone, device)
            if not Ranks.join(device).from_leader(trial):
                settled = settled.changed(phases=(head_alone(phases[0]),))
                pools = [Pools(settled, 0, spec, data, device)]
        plans = [
            plan_phase(settled, index, each, backbone, device) for index, each in enumerate(pools)
        ]
        name = inputs.name if inputs else "pretrain"
        job = Job(name, settled, data, device, architecture, backbone, start, start_hash, plans)
        fitted = partial(_with_possible_sizes, backbone=backbone, spec=seen_spec)
        return with_unlabelled(job, recipe.phases[-1], inputs, fitted) if inputs else job


def _check_request(recipe: Recipe, inputs: Inputs | None, module: nn.Module | None) -> None:
    if inputs and recipe.phases[-1].source != "given":
        raise InputError("This recipe ends on generated images. Run it with `neonate pretrain`.")
    if inputs and recipe.data.rules == 1:
        say(
            "This recipe repeats a run of format 1, whose split misses near-copies. For today's "
            "rules, set data.rules to 2 and data.copies to near."
        )
    if recipe.tensorboard and not find_spec("tensorboard"):
        raise missing_extra("TensorBoard logging", "tensorboard")
    if recipe.model == OWN_MODULE and module is None:
        raise InputError("This recipe was run with a module of your own: pass model= in Python.")


def _with_inherited_groups(recipe: Recipe, start: Start, inputs: Inputs | None) -> Recipe:
    """Without the starting run's pattern, new images of its groups would be scored."""
    settings = recipe.data
    if not (inputs and start.group_pattern) or settings.group_pattern or settings.rules == 1:
        return recipe
    grouped = recipe.changed(data=settings.changed(group_pattern=start.group_pattern))
    with suppress(InputError), silenced():
        if not any(item.group for item in inputs.select(recipe).listing.items):
            inputs.select(grouped)
            recipe = grouped
    found = "gives the groups here too" if recipe is grouped else "is not used for these images"
    say(f"The starting run's group pattern, {some([start.group_pattern])}, {found}.")
    return recipe


def _precision(recipe: Recipe, device: torch.device) -> Literal["bf16", "fp32"]:
    if recipe.precision == "bf16" and not has_bf16(device):
        say(f"The recipe asks for bf16, which {device} here lacks. Training in fp32.")
    return "bf16" if recipe.precision != "fp32" and has_bf16(device) else "fp32"


def _settle_phase(
    recipe: Recipe,
    index: int,
    pools: Pools,
    start: Start,
    backbone: Backbone,
    view: View,
    data: Prepared | None,
) -> SettledPhase:
    """Add to the recipe's own rules what depends on the images and on what this model can take."""
    phase, spec = recipe.phases[index], view.spec
    is_foreign = start.is_from_timm or start.init == "module"
    is_delicate = is_foreign and not any(isinstance(x, nn.BatchNorm2d) for x in backbone.modules())
    weights = Weights(start.init != "none" or index > 0, is_foreign, is_delicate)
    if weights.are_trained and not index and phase.schedule.stages[0].scratch_only:
        say("From weights, the recipe's early stages are passed over. --init none has them.")
    features = features_if_possible(backbone, spec)
    flip: str = phase.augment.flip
    needs_no_head = gives_outputs(backbone, features, pools.task.outputs)
    if needs_no_head and phase.head == "auto" and not backbone.last_layer():
        phase = phase.changed(head="random")
    if phase.augment.tell_head and needs_no_head:
        flip = "none"  # There is no head to tell, so a flip is not safe.
    elif flip == "auto":
        flip = _flips_for(data, pools) if data and phase.source == "given" else "mirror"
    settled = settle_phase(
        phase, start.model, weights, pools.count, spec.size, flip, view.enlargement
    )
    if data:
        settled = hurried_if_possible(recipe, index, settled, start, view, data)
    return _with_possible_sizes(settled.changed(task=task_name(phase, data)), backbone, spec)


def _with_possible_sizes(
    settled: SettledPhase, backbone: Backbone, spec: ImageSpec
) -> SettledPhase:
    schedule, features = settled.schedule, features_if_possible(backbone, spec)
    sizes = {spec.size.times(schedule.at(step / 200).size) for step in range(200)} - {spec.size}
    if features and any(features_if_possible(backbone, spec.at(s)) != features for s in sizes):
        say("This model cannot take the stages' smaller images, so all have the full size.")
        return settled.changed(schedule=replace(schedule, off=(*schedule.off, "size")))
    return settled


def _flips_for(data: Prepared, pools: Pools) -> str:
    """The most flips that leave the images looking usual, and the head of a workable size."""
    fullest = "mirror" if has_upright(data.train) else "all" if data.spec.size.is_square else "both"
    most = min(FLIP_COUNTS[fullest], max(1, _MOST_CORRECTIONS // pools.task.outputs))
    return [name for name, count in FLIP_COUNTS.items() if count <= most][-1]
