"""What the loop needs from a network: features, blocks that can freeze, and first filters."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from neonate.development.growth import children_with_parameters
from neonate.development.retina import grey
from neonate.errors import InputError


class Backbone(nn.Module):
    """Takes images with values from 0 to 1. `forward` gives a vector for each."""

    memory_format = torch.channels_last
    recordable = True  # It never waits for the host, so a CUDA graph can hold it.

    def maps(self, images: Tensor) -> Tensor:
        """The last feature maps, before they are pooled."""
        raise InputError("This model has no feature maps to learn edges from. Use another.")

    def blocks(self) -> list[nn.Module]:
        raise NotImplementedError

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
