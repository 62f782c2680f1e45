"""A recipe with a value for every "auto", as a run trains by it and saves it."""

from typing import Literal

from neonate.recipe.schema import Augment, NetworkSettings, Optimizer, Phase, Recipe
from neonate.spec import Size


class SettledNetwork(NetworkSettings):
    stride: Literal[1, 2]
    pool: Literal["last", "every"]
    colours: tuple[int, int, int]


class SettledOptimizer(Optimizer):
    """`head_lr` and `bias_lr` stay "auto" for an optimiser that has no use for them."""

    lr: float
    momentum: float


class SettledAugment(Augment):
    flip: Literal["none", "mirror", "both", "all"]


class SettledPhase(Phase):
    epochs: float
    head: Literal["random", "fitted"]
    batch_size: int
    optimizer: SettledOptimizer
    augment: SettledAugment


class SettledRecipe(Recipe):
    size: int | str
    channels: int
    precision: Literal["bf16", "fp32"]
    network: SettledNetwork
    phases: tuple[SettledPhase, ...]

    @property
    def input_size(self) -> Size:
        """What the network takes. Images are decoded `margin` times larger."""
        return Size.parse(self.size)
