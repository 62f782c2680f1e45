"""What a network makes of whole pools of images while it does not learn."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from neonate.console import progress
from neonate.devices import autocast
from neonate.models.heads import DenseHead
from neonate.models.network import Network, centre_crop
from neonate.recipe.settled import SettledRecipe
from neonate.tasks.base import LabelTask
from neonate.training.head_fit import fit_linear
from neonate.training.plan import Plan
from neonate.training.pools import Pool

BATCH_PIXELS = 2**19


@torch.no_grad()
def over_pool(function: Callable[[Tensor], Tensor], pool: Pool, recipe: SettledRecipe) -> Tensor:
    size, parts = recipe.input_size, []
    with (
        progress("Features", len(pool)) as advance,
        autocast(pool.targets.device, recipe.precision),
    ):
        for indices in torch.arange(len(pool)).split(max(1, BATCH_PIXELS // size.area)):
            parts.append(function(centre_crop(pool.take(indices)[0], size)).float().cpu())
            advance(len(indices))
    return torch.cat(parts)


@torch.no_grad()
def reset_norms(network: Network, batches: Iterable[Tensor]) -> None:
    """Take each BatchNorm's statistics from these batches. A frozen one keeps its own."""
    norms = {
        layer: layer.momentum
        for layer in network.modules()
        if isinstance(layer, nn.modules.batchnorm._BatchNorm) and layer.training
    }
    try:
        for count, images in enumerate(batches if norms else (), 1):
            for layer in norms:
                layer.momentum = 1 / count
            network(images)
    finally:
        for layer, momentum in norms.items():
            layer.momentum = momentum


@torch.no_grad()
def fit_head(network: Network, plan: Plan, recipe: SettledRecipe) -> tuple[Tensor, Tensor]:
    """Set the head's last layer. Give the training images' outputs, and the task's evidence."""
    layer = (
        network.head.scores
        if isinstance(network.head, DenseHead)
        else network.backbone.last_layer()
    )
    assert layer is not None and isinstance(plan.task, LabelTask)

    def inputs_of_layer(images: Tensor) -> Tensor:
        inputs: list[Tensor] = []
        with layer.register_forward_pre_hook(lambda _, given: inputs.extend(given)):
            network(images)
        return inputs[-1].flatten(1)

    pool = plan.pools.training(0)
    network.eval()
    features = over_pool(inputs_of_layer, pool, recipe)
    fit = fit_linear(plan.task, features, pool.targets.cpu(), plan.pools.folds())
    layer.weight.copy_(fit.layer.weight)
    layer.bias.copy_(fit.layer.bias)
    labels = plan.pools.labels
    return fit.layer(features), plan.task.evidence(
        fit.outputs, [labels[index] for index in fit.searched]
    )
