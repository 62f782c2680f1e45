"""The two papers' own networks."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from neonate.development.growth import FadeIn
from neonate.models.backbone import Backbone, Normalize, widened


class GrowingVgg(Backbone):
    """Jaiswal et al.'s VGG-13: five blocks of one width, of which the last four grow in."""

    def __init__(self, bands: int, width: float) -> None:
        super().__init__()
        channels = widened(256, width)

        def block(inputs: int) -> list[nn.Module]:
            return [
                layer
                for each in (inputs, channels)
                for layer in (
                    nn.Conv2d(each, channels, 3, padding=1, bias=False),
                    nn.BatchNorm2d(channels),
                    nn.ReLU(inplace=True),
                )
            ]

        self.normalize = Normalize()
        self.first = nn.Sequential(*block(bands))
        self.later = nn.ModuleList(
            FadeIn(nn.Sequential(nn.MaxPool2d(2), *block(channels))) for _ in range(4)
        )

    def forward(self, images: Tensor) -> Tensor:
        """Equation 3, on pooled vectors: maps of two sizes could not be blended without a jump."""
        return self._pooled(self.first(self.normalize(images)), self._awake())

    def maps(self, images: Tensor) -> Tensor:
        x = self.first(self.normalize(images))
        for block in self._awake():
            x = block.layer(x)
        return x

    def blocks(self) -> list[nn.Module]:
        return [self.first, *self.later]

    def _awake(self) -> list[FadeIn]:
        return [block for block in self.later if isinstance(block, FadeIn) and not block.dormant]

    def _pooled(self, x: Tensor, ahead: list[FadeIn]) -> Tensor:
        if not ahead:
            return _average(x)
        deeper = self._pooled(ahead[0].layer(x), ahead[1:])
        return ahead[0].blend(_average(x), deeper) if ahead[0].fading else deeper


class DptNetwork(Backbone):
    """Rajesh and Gupta's network: an encoder for edges, then convolutions appended for shapes."""

    def __init__(self, bands: int, width: float) -> None:
        super().__init__()
        small, medium, large = (widened(channels, width) for channels in (32, 64, 128))

        def stack(*channels: int) -> nn.Sequential:
            layers = nn.Sequential()
            for inputs, outputs in pairwise(channels):
                convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
                nn.init.kaiming_normal_(convolution.weight)
                nn.init.zeros_(convolution.get_parameter("bias"))
                layers.extend([convolution, nn.ReLU(inplace=True)])
            return layers.append(nn.MaxPool2d(2))

        self.encoder = nn.Sequential(stack(bands, small), stack(small, small))
        self.appended = FadeIn(
            nn.Sequential(stack(small, small, medium), stack(medium, large, large))
        )

    def maps(self, images: Tensor) -> Tensor:
        # With no BatchNorm, the shapes' random backgrounds would otherwise hold it at chance.
        centred = 4 * (images - images.mean((2, 3), keepdim=True))
        return self.appended(self.encoder(centred))

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images).flatten(1)

    def blocks(self) -> list[nn.Module]:
        return [self.encoder, self.appended]


def _average(x: Tensor) -> Tensor:
    return F.adaptive_avg_pool2d(x, 1).flatten(1)
