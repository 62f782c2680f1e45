"""Refusing at once a phase that could not finish."""

import os

import torch
from torch import nn

from neonate.devices import memory_of
from neonate.errors import InputError
from neonate.recipe.settled import SettledPhase, SettledRecipe
from neonate.training.pools import Pools

_MOST_STEPS = 2_000_000
_MOST_RECALLED = 10**8  # Images times classes. Two copies take 800 MB, in each checkpoint too.
_BYTES_A_WEIGHT = 28  # With its gradient, two moments, and their copies in a checkpoint.
_WORKING_ROOM = 1.5  # Gradients and scratch space, as a multiple of the values kept.


def check_length(phase: SettledPhase, steps_per_epoch: int) -> None:
    if phase.epochs * steps_per_epoch > _MOST_STEPS:
        raise InputError(
            f"{phase.epochs:g} epochs are over the limit of {_MOST_STEPS:,} steps a phase. "
            f"Give --epochs {_MOST_STEPS // steps_per_epoch} or fewer."
        )


def check_memory(
    recipe: SettledRecipe,
    phase: SettledPhase,
    pools: Pools,
    network: nn.Module,
    values_kept: int,
    device: torch.device,
) -> None:
    """`values_kept` are one image's, from the forward pass to the backward one."""
    sharing = int(os.environ.get("WORLD_SIZE", 1)) if device.type == "cuda" else 1
    an_image = values_kept * (2 if recipe.precision == "bf16" else 4) * _WORKING_ROOM
    needs = {
        "Lower --size or batch_size": an_image * phase.batch_size / sharing,
        "Use fewer classes or a smaller model": _BYTES_A_WEIGHT
        * sum(each.numel() for each in network.parameters()),
        "Lower --size or world.images": 2 * pools.count * pools.spec.values * pools.is_generated,
    }
    if (needed := sum(needs.values())) > (memory := memory_of(device)):
        raise InputError(
            f"Training at {recipe.size} px in batches of {phase.batch_size} needs about "
            f"{needed / 1e9:.0f} GB, and {device} has {memory / 1e9:.0f} GB. "
            f"{max(needs, key=needs.__getitem__)}."
        )


def check_recall(phase: SettledPhase, pools: Pools) -> None:
    if phase.recall and pools.task.metric.key != "accuracy":
        raise InputError("'recall' is for one class an image. Add --set recall=0.")
    if phase.recall and pools.count * pools.task.outputs > _MOST_RECALLED:
        raise InputError(
            f"'recall' keeps a number for each image and class, {_MOST_RECALLED:,} at most. "
            f"For {pools.count:,} images of {pools.task.outputs:,} classes, add --set recall=0."
        )
