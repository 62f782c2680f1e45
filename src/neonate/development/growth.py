"""Layers that fade in, and blocks that stop learning."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neonate.development.schedule import State


class FadeIn(nn.Module):
    """`(1 - alpha) x + alpha layer(x)`. While alpha is 0 the layer is not run."""

    alpha: Tensor

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer
        self.dormant = self.fading = False
        # A tensor, so that a compiled or recorded step serves every value.
        self.register_buffer("alpha", torch.ones(()), persistent=False)

    def grow(self, alpha: float) -> None:
        self.dormant, self.fading = alpha == 0, 0 < alpha < 1
        if self.fading:
            self.alpha.fill_(alpha)

    def blend(self, old: Tensor, new: Tensor) -> Tensor:
        return old.to(new.dtype).lerp(new, self.alpha.to(new.dtype)) if self.fading else new

    def forward(self, x: Tensor) -> Tensor:
        return x if self.dormant else self.blend(x, self.layer(x))


class Growth:
    """Puts a model's `FadeIn` layers and its blocks into a developmental state.

    `blocks` are the units that freeze, first to last; by default the model's children that have
    parameters. Parameters that do not learn when this object is made never will.
    """

    def __init__(self, model: nn.Module, blocks: Sequence[nn.Module] | None = None) -> None:
        self.model = model
        self.layers = [module for module in model.modules() if isinstance(module, FadeIn)]
        self.blocks = list(children_with_parameters(model) if blocks is None else blocks)
        self._learnable = [weight for weight in model.parameters() if weight.requires_grad]

    def structure(self, state: State) -> tuple[object, ...]:
        """Equal for two states exactly when the model runs the same operations in both."""
        alphas = state.growth(len(self.layers))
        return state.frozen, *(alpha if alpha in (0, 1) else "fading" for alpha in alphas)

    def fade(self, state: State) -> None:
        """Set the alphas alone: all that `apply` changes while the structure stays the same."""
        for layer, alpha in zip(self.layers, state.growth(len(self.layers)), strict=True):
            layer.grow(alpha)

    def apply(self, state: State) -> None:
        """Call this after `model.train()`, which would wake a frozen block's BatchNorm."""
        self.fade(state)
        resting = [*self.blocks[: state.frozen], *(fade for fade in self.layers if fade.dormant)]
        still = {id(weight) for module in resting for weight in module.parameters()}
        for weight in self._learnable:
            weight.requires_grad_(id(weight) not in still)
        for index, block in enumerate(self.blocks):
            block.train(self.model.training and index >= state.frozen)


def children_with_parameters(model: nn.Module) -> list[nn.Module]:
    return [child for child in model.children() if next(child.parameters(), None) is not None]
