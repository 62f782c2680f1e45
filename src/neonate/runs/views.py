"""A network as it answers, averaged over its test-time views."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.models.describing import describing
from neonate.models.network import Network, centre_crop
from neonate.spec import Size


class Views(nn.Module):
    """Takes decoded images from 0 to 1. The views are an image, its mirror, and each shifted."""

    def __init__(self, network: Network, size: Size, count: int) -> None:
        super().__init__()
        self.network, self.size, self.count = network, size, count

    def forward(self, images: Tensor) -> Tensor:
        images = centre_crop(images, self.size)
        return self._averaged(images, self.network(images))

    def described(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs, and from the same pass each image's description for `Familiarity`."""
        images = centre_crop(images, self.size)
        plain, descriptions = self._plain(images)
        return self._averaged(images, plain), descriptions

    def descriptions(self, images: Tensor) -> Tensor:
        return self._plain(centre_crop(images, self.size))[1]

    def features(self, images: Tensor) -> Tensor:
        """What the head gets from the plain view."""
        return self.network.features(centre_crop(images, self.size)).float()

    def _plain(self, images: Tensor) -> tuple[Tensor, Tensor]:
        with describing(self.network.backbone) as parts:
            outputs = self.network(images)
        # A module of the user's may run the layers that were picked on tiles, or not at all.
        parts = [each for each in parts if each.shape[0] == images.shape[0]]
        return outputs, torch.cat(parts or [images.mean((2, 3))], 1)

    def _averaged(self, images: Tensor, plain: Tensor) -> Tensor:
        if self.count == 1:
            return plain
        scores = (plain + self._mirrored(images)) / 2
        if self.count == 2:
            return scores
        padded = F.pad(images, (1, 1, 1, 1), mode="reflect")
        shifted = (padded[..., :-2, :-2], padded[..., 2:, 2:])
        one, other = ((self.network(each) + self._mirrored(each)) / 2 for each in shifted)
        return scores / 2 + (one + other) / 4

    def _mirrored(self, images: Tensor) -> Tensor:
        flips = torch.ones(images.shape[0], dtype=torch.int64, device=images.device)
        return self.network(images.flip(-1), flips)
