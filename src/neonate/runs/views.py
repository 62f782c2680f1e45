"""Test-time views: an image, its mirror, and each shifted a pixel both ways."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.models.network import Network, centre_crop
from neonate.spec import Size


class Views(nn.Module):
    """The outputs for decoded images from 0 to 1, averaged over the test-time views."""

    def __init__(self, network: Network, size: Size, count: int) -> None:
        super().__init__()
        self.network, self.size, self.count = network, size, count

    def forward(self, images: Tensor) -> Tensor:
        images = centre_crop(images, self.size)
        if self.count == 1:
            return self.network(images)
        scores = self._with_mirror(images)
        if self.count == 2:
            return scores
        padded = F.pad(images, (1, 1, 1, 1), mode="reflect")
        shifted = self._with_mirror(padded[..., :-2, :-2]) + self._with_mirror(padded[..., 2:, 2:])
        return scores / 2 + shifted / 4

    def _with_mirror(self, images: Tensor) -> Tensor:
        mirrored = torch.ones(images.shape[0], dtype=torch.int64, device=images.device)
        return (self.network(images) + self.network(images.flip(-1), mirrored)) / 2
