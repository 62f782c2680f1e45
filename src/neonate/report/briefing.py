"""What is said before training: the class counts and the settled settings."""

from collections.abc import Sequence

import numpy as np
import torch

from neonate.data.images import spread
from neonate.data.prepare import Prepared
from neonate.errors import some
from neonate.recipe.settled import SettledRecipe
from neonate.report.scores import unknown_line
from neonate.spec import PICTURE_CHANNELS
from neonate.text import flops, table
from neonate.training.plan import Plan
from neonate.training.pools import MixedPools

_MOST_CLASSES_LISTED = 30


def job_description(
    recipe: SettledRecipe, plans: Sequence[Plan], data: Prepared | None, device: torch.device
) -> str:
    lines = _data_description(data) if data else []
    bands = f" of {recipe.channels} bands" if recipe.channels != PICTURE_CHANNELS else ""
    lines.append(
        f"Model {recipe.model} from init {recipe.init}, {recipe.size} px{bands}, "
        f"seed {recipe.seed}, on {device} in {recipe.precision}."
    )
    if bands and recipe.model == "fast":
        lines.append(
            "It starts with bands {}, {} and {} as colours, and learns a mix of all.".format(
                *recipe.network.colours
            )
        )
    for plan in plans:
        phase = plan.phase
        if phase.head == "fitted":
            lines.append(f"{phase.name.capitalize()}: a head is fitted to the frozen features.")
        if not plan.steps:
            continue
        length = f"{phase.epochs:g} epochs"
        if isinstance(plan.pools, MixedPools):
            length = f"{phase.epochs:g} rounds of guesses for {len(plan.pools.unlabelled)} images"
        lines.append(
            f"{phase.name.capitalize()}: {phase.task}, {length}, "
            f"batch {plan.batch_size}, {phase.optimizer.name} at {phase.optimizer.lr:g}, "
            f"flips: {phase.augment.flip}; {plan.steps} steps, {flops(sum(plan.flops))}."
        )
    return "\n".join(lines)


def _data_description(data: Prepared) -> list[str]:
    evaluation = data.evaluation
    train = data.counts(data.train)
    held = data.counts(evaluation.images)
    rows = [[name, train[name], held[name]] for name in data.classes[:_MOST_CLASSES_LISTED]]
    if more := len(data.classes) - len(rows):
        rest = data.classes[-more:]
        rows.append(
            [f"{more} more", sum(map(train.__getitem__, rest)), sum(map(held.__getitem__, rest))]
        )
    header = ["tag" if data.reading == "tags" else "class", "train", "eval"]
    lines = [table(header, [*rows, ["all", len(data.train), len(evaluation.images)]])]
    lines += [f"Skipped {some([each.path])}: {each.reason}." for each in evaluation.skipped[:20]]
    if kept_back := data.kept_back.sum():
        lines.append(f"{kept_back} training images are kept back, to calibrate the model.")
    if evaluation.unknown_classes:
        lines.append(unknown_line(evaluation.unknown_classes))
    sample = data.train.read(spread(len(data.train), 50)).astype(int) if data.spec.levels else None
    if sample is not None and np.median(np.ptp(sample, axis=(1, 2, 3))) < 8:
        lines.append(f"Most images are nearly flat on their shared scale, {data.spec.levels}.")
    return [*lines, f"The score will come from {evaluation.source}."]
