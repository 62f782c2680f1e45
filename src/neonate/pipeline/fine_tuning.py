"""Whether weights from elsewhere gain by fine-tuning, judged on held-out training images."""

from copy import deepcopy
from dataclasses import replace
from math import ceil

import numpy as np
import torch

from neonate.console import say, silenced
from neonate.data.images import spread
from neonate.data.labels import strata
from neonate.data.prepare import Prepared
from neonate.data.splits import hold_out
from neonate.models.backbone import Backbone
from neonate.recipe.settled import SettledPhase, SettledRecipe
from neonate.spec import ImageSpec
from neonate.training.frozen import over_pool
from neonate.training.plan import plan_phase
from neonate.training.pools import Pools
from neonate.training.ranks import Ranks
from neonate.training.session import train_phases

_HELD_SHARE, _MOST_HELD, _MOST_TAUGHT = 0.3, 400, 600
_STEPS, _BATCH = 100, 16
_LEAST_GAIN = 0.1  # As a share of the frozen model's error.


def head_alone(phase: SettledPhase) -> SettledPhase:
    """Smoothing steadies the steps of fine-tuning. A regression has no need of it."""
    return phase.changed(epochs=0.0, label_smoothing=0.0)


def gains_by_fine_tuning(
    recipe: SettledRecipe, data: Prepared, spec: ImageSpec, backbone: Backbone, device: torch.device
) -> bool:
    """`recipe` has one phase. A short run on a sample is set against the fitted head alone."""
    images, (phase,) = data.learned, recipe.phases
    is_held = hold_out(
        images.items, strata(images.labels, data.reading), _HELD_SHARE, (recipe.seed, "trial")
    )
    taught, held = (
        images.select(np.flatnonzero(mask)[spread(mask.sum(), most)])
        for mask, most in ((~is_held, _MOST_TAUGHT), (is_held, _MOST_HELD))
    )
    if not held or len(set(taught.labels)) < 2:
        return False
    evaluation, none = replace(data.evaluation, images=held), np.zeros(len(taught), bool)
    sample = replace(data, train=taught, evaluation=evaluation, kept_back=none)
    batch_size = min(phase.batch_size, _BATCH, len(taught))
    epochs = min(phase.epochs, _STEPS / ceil(len(taught) / batch_size))
    say(f"Trying fine-tuning on {len(taught)} training images, against {len(held)} others.")

    def score(trial: SettledPhase) -> float:
        own, copy = (
            recipe.changed(phases=(trial,), monitor="off", compile=False),
            deepcopy(backbone),
        )
        pools = Pools(own, 0, spec, sample, device)
        plan = plan_phase(own, 0, pools, copy, device)
        with silenced(messages_only=True):
            network, _ = train_phases(own, [plan], copy, device, Ranks(), None, _ignore, _ignore)
            outputs = over_pool(network.eval(), pools.evaluation, own)
        return pools.task.score(
            pools.task.tallies(outputs, pools.evaluation.targets.cpu()).mean(0).tolist()
        )

    metric = Pools(recipe, 0, spec, sample, device).task.metric
    frozen = score(head_alone(phase))
    error = 1 - frozen if metric.is_share else frozen
    # One image more or less is chance.
    needed = max(_LEAST_GAIN * error, 1.5 * metric.is_share / len(held))
    if error < needed:
        say(f"The frozen features already score {metric.shown(frozen)}, so they stay frozen.")
        return False
    tuned = score(phase.changed(epochs=epochs, batch_size=batch_size))
    gains = (tuned - frozen if metric.is_share else frozen - tuned) >= needed
    say(
        f"{metric.title}: {metric.shown(frozen)} frozen, and {metric.shown(tuned)} fine-tuned. So "
        f"the weights {'are fine-tuned' if gains else 'stay frozen'}; --epochs overrules it."
    )
    return gains


def _ignore(content: object) -> None:
    pass
