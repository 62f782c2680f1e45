"""What the loop needs from a network: features, blocks that can freeze, and first filters."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neonate.development.growth import children_with_parameters
from neonate.development.retina import grey
from neonate.errors import InputError

_ENOUGH_WEIGHTS, _MOST_FRESH_KURTOSIS = 2000, 4  # A normal distribution has 3.


class Backbone(nn.Module):
    """Takes images with values from 0 to 1. `forward` gives a vector for each."""

    memory_format = torch.channels_last
    recordable = True  # It never waits for the host, so a CUDA graph can hold it.

    def maps(self, images: Tensor) -> Tensor:
        """The last feature maps, before they are pooled."""
        raise InputError("This model has no feature maps to learn edges from. Use another.")

    def blocks(self) -> list[nn.Module]:
        raise NotImplementedError

    def last_layer(self) -> nn.Linear | None:
        """The dense layer with which a module of the user's seems to end."""
        layers = [each for each in self.modules() if list(each.parameters(recurse=False))]
        return (
            layers[-1]
            if isinstance(layers[-1], nn.Linear) and layers[-1].bias is not None
            else None
        )

    def describing_layers(self) -> list[nn.Module]:
        """Those whose outputs tell what kind of image this is, whatever its label."""
        layers: list[nn.Module] = [each for each in self.modules() if isinstance(each, nn.Conv2d)]
        if len(layers) < 4:  # A transformer's one convolution sees too little.
            return [*layers[:1], self]
        return [layers[len(layers) // 4], layers[len(layers) // 2]]

    def first_filters(self) -> Tensor | None:
        """(filters, channels, height, width): what the first learned layer looks for."""
        convolution = first_convolution(self)
        return None if convolution is None else convolution.weight.detach()


class Normalize(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float] = (0.47,) * 3, std: Sequence[float] = (0.25,) * 3):
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        if images.shape[1] != len(self.mean):  # Bands have no colour, so all are treated alike.
            return (images - self.mean.mean()) / self.std.mean()
        return (images - self.mean) / self.std


class OwnModule(Backbone):
    """The user's module, which gives features or class scores."""

    memory_format = torch.contiguous_format  # It may call `view`.
    recordable = False

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        if not isinstance(module, nn.Module) or next(module.parameters(), None) is None:
            raise InputError(
                "model must be a name, or be or make an nn.Module that has parameters."
            )
        self.module = module
        convolution = first_convolution(module)
        self.wants_grey = convolution is not None and convolution.in_channels == 1

    def forward(self, images: Tensor) -> Tensor:
        output = self.module(grey(images) if self.wants_grey else images)
        if not isinstance(output, Tensor):
            raise InputError(f"Your module must return one tensor, not a {type(output).__name__}.")
        return output.mean((2, 3)) if output.ndim == 4 else output.reshape(images.shape[0], -1)

    def blocks(self) -> list[nn.Module]:
        return children_with_parameters(self.module)


def first_convolution(model: nn.Module) -> nn.Conv2d | None:
    return next((each for each in model.modules() if isinstance(each, nn.Conv2d)), None)


def widened(channels: int, width: float) -> int:
    return max(4, round(channels * width / 4) * 4)


def looks_trained(module: nn.Module) -> bool:
    """Fresh weights are uniform or normal, and a fresh normalisation scales all channels alike."""
    for layer in module.modules():
        weight = getattr(layer, "weight", None)
        if not isinstance(weight, nn.Parameter) or isinstance(weight, nn.UninitializedParameter):
            continue
        values = weight.detach().flatten().double()
        spread = (values - values.mean()).square()
        if "Norm" in type(layer).__name__ and spread.any():
            return True
        has_tails = spread.square().mean() > _MOST_FRESH_KURTOSIS * spread.mean().square()
        if (
            len(values) >= _ENOUGH_WEIGHTS
            and has_tails
            and values.count_nonzero() > len(values) / 2
        ):
            return True
    return False
