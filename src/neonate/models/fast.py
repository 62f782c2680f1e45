"""The fast network. Its whitening stem, identity start and scale-free BatchNorm follow
Jordan's airbench (arXiv 2404.00498). Its parameters have the same shapes at every image size.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.development.growth import FadeIn
from neonate.models import fourier, winograd
from neonate.models.backbone import Backbone, Normalize

_PATCH = 2
_PATCH_VALUES = 3 * _PATCH**2
_BAND_GAIN = 3  # The mixer has far to go, at the slow rate that suits trained biases.


class BandMixer(nn.Module):
    """Makes the stem's filters for three colours into filters for any number of bands.

    It starts by showing three bands, numbered from 1, as the colours that starting weights
    understand. It learns a better mix, and a direct path from every band to every filter.
    """

    shown: Tensor

    def __init__(self, bands: int, colours: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("shown", torch.eye(bands)[[band - 1 for band in colours]])
        self.mix = nn.Parameter(torch.zeros(3, bands))
        self.direct = nn.Parameter(torch.zeros(2 * _PATCH_VALUES, bands * _PATCH**2))

    def forward(self, filters: Tensor) -> Tensor:
        mixed = torch.einsum("fcyx,cb->fbyx", filters, self.shown + _BAND_GAIN * self.mix)
        return mixed + _BAND_GAIN * self.direct.view(mixed.shape)


class Whitening(nn.Module):
    """A fixed convolution that decorrelates small patches, with each filter in both signs."""

    filters: Tensor

    def __init__(self, stride: int, bands: BandMixer | None) -> None:
        super().__init__()
        self.stride = stride
        self.normalize = Normalize()
        self.register_buffer("filters", torch.zeros(2 * _PATCH_VALUES, 3, _PATCH, _PATCH))
        self.bands = bands

    def fit(self, images: Tensor) -> None:
        if self.bands:
            images = torch.einsum("nbyx,cb->ncyx", images, self.bands.shown)
        patches = F.unfold(self.normalize(images), _PATCH, stride=_PATCH).mT.flatten(0, 1)
        variances, directions = torch.linalg.eigh((patches.T @ patches / len(patches)).cpu())
        filters = (directions / (variances.clamp(min=0) + 5e-4).sqrt()).T.unflatten(1, (3, -1))
        self.filters.copy_(torch.cat([filters, -filters]).view(self.filters.shape))

    def forward(self, images: Tensor) -> Tensor:
        filters = self.bands(self.filters) if self.bands else self.filters
        return F.silu(F.conv2d(self.normalize(images), filters, stride=self.stride))


class Layer(nn.Module):
    """Convolution, an optional pool, BatchNorm without a scale, and SiLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, pool: bool = False) -> None:
        super().__init__()
        self.pool = pool
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel - 2, bias=False)
        nn.init.dirac_(self.conv.weight.detach()[:inputs])
        self.norm = nn.BatchNorm2d(outputs, momentum=0.2)
        del self.norm.weight
        self.norm.register_buffer("weight", torch.ones(outputs))

    def forward(self, x: Tensor) -> Tensor:
        x = self.convolve(x)
        if self.pool and min(x.shape[-2:]) > 1:
            x = F.max_pool2d(x, 2)
        return F.silu(self.norm(x))

    def convolve(self, x: Tensor) -> Tensor:
        if self.conv.kernel_size == (2, 2):
            # From an odd side the pool leaves half of it, as after a 3x3, and drops no pixel.
            above, left = (int(side % 2 == 0 or side == 1) for side in x.shape[-2:])
            return self.conv(F.pad(x, (left, 0, above, 0)) if above or left else x)
        for way in (fourier, winograd):
            if way.is_faster(x, self.conv.out_channels):
                return way.convolve(x, self.conv.weight)
        return self.conv(x)


class Group(nn.Module):
    """Halves the map, then refines it with layers that can grow in."""

    def __init__(self, inputs: int, outputs: int, depth: int, entry_kernel: int) -> None:
        super().__init__()
        self.entry = Layer(inputs, outputs, entry_kernel, pool=True)
        self.refine = nn.Sequential(*(FadeIn(Layer(outputs, outputs)) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        return x + self.refine(x) if len(self.refine) > 1 else self.refine(x)


class FastNetwork(Backbone):
    def __init__(
        self,
        channels: Sequence[int],
        depths: Sequence[int],
        stride: int,
        entry_kernel: int,
        pool: str = "last",
        bands: BandMixer | None = None,
    ) -> None:
        super().__init__()
        self.stem = Whitening(stride, bands)
        self.pool = pool
        inputs = (2 * _PATCH_VALUES, *channels[:-1])
        shapes = zip(inputs, channels, depths, strict=True)
        self.groups = nn.Sequential(*(Group(*shape, entry_kernel) for shape in shapes))

    def maps(self, images: Tensor) -> Tensor:
        return self.groups(self.stem(images))

    def forward(self, images: Tensor) -> Tensor:
        return (
            self.pooled_groups(images) if self.pool == "every" else self.maps(images).amax((2, 3))
        )

    def pooled_groups(self, images: Tensor, count: int | None = None) -> Tensor:
        """The mean and maximum of each group's maps. Early ones hold what the last has lost."""
        maps, pooled = self.stem(images), []
        for group in list(self.groups)[:count]:
            maps = group(maps)
            pooled += [maps.mean((2, 3)), maps.amax((2, 3))]
        return torch.cat(pooled, 1)

    def blocks(self) -> list[nn.Module]:
        return list(self.groups)

    def describing_layers(self) -> list[nn.Module]:
        return self.blocks()[:2]

    def first_filters(self) -> Tensor:
        """The first convolution as seen through the stem, taken as linear."""
        return F.conv_transpose2d(
            self.get_parameter("groups.0.entry.conv.weight").detach(),
            self.stem.filters,
            stride=self.stem.stride,
        )
