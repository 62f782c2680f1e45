"""What is said before training: the class counts and the settled settings."""

from collections.abc import Sequence

import numpy as np
import torch

from neonate.data.images import spread
from neonate.data.prepare import Prepared
from neonate.recipe.settled import SettledRecipe
from neonate.report.scores import unknown_line
from neonate.text import flops, table
from neonate.training.plan import Plan

_MOST_CLASSES_LISTED = 30


def job_description(
    recipe: SettledRecipe, plans: Sequence[Plan], data: Prepared | None, device: torch.device
) -> str:
    lines = _data_description(data) if data else []
    lines.append(
        f"Model {recipe.model} from init {recipe.init}, {recipe.size} px, seed {recipe.seed}, "
        f"on {device} in {recipe.precision}."
    )
    for plan in plans:
        phase = plan.phase
        lines.append(
            f"{phase.name.capitalize()}: {phase.epochs:g} epochs, batch {plan.batch_size}, "
            f"{phase.optimizer.name} at {phase.optimizer.lr:g}, flips: {phase.augment.flip}; "
            f"{plan.steps} steps, {flops(sum(plan.flops))}."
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
    lines = [
        table(["class", "train", "eval"], [*rows, ["all", len(data.train), len(evaluation.images)]])
    ]
    lines += [f"Skipped '{each.path}': {each.reason}." for each in evaluation.skipped[:20]]
    if evaluation.unknown_classes:
        lines.append(unknown_line(evaluation.unknown_classes))
    sample = data.train.read(spread(len(data.train), 50)).astype(int) if data.spec.levels else None
    if sample is not None and np.median(np.ptp(sample, axis=(1, 2, 3))) < 8:
        lines.append(f"Most images are nearly flat on their shared scale, {data.spec.levels}.")
    return [*lines, f"The score will come from {evaluation.source}."]
