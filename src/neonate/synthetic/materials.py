"""Materials: a colour, and a pattern of two thresholded layers of band-pass noise."""

from math import pi

import torch
from torch import Tensor

from neonate.synthetic.drawing import Dice

COLOURS = 64


def natural_colours(dice: Dice, *shape: int) -> Tensor:
    """Offsets in RGB that vary most in brightness, then from blue to yellow, as daylight's do."""
    brightness, yellow, green = dice.normal(1, 3, *shape)
    vividness = dice.log_uniform(0.03, 0.3, *shape)
    yellow, green = yellow * vividness, green * vividness * 0.55
    return 0.23 * brightness[..., None] + 0.7 * torch.stack(
        [yellow - 0.6 * green, 0.2 * yellow + green, -yellow - 0.4 * green], -1
    )


class Materials:
    """A fixed catalogue of patterns and colours. Every painting of one draws fresh noise."""

    def __init__(self, dice: Dice, patterns: int) -> None:
        shape = (patterns, 2, 1, 1)
        self.colours = (0.5 + natural_colours(dice, COLOURS)).clamp(0.05, 0.95)
        self.frequency = dice.log_uniform(2, 24, *shape)  # Cycles across the image.
        self.bandwidth = dice.log_uniform(0.12, 1.5, *shape)
        self.direction = dice.uniform(0, pi, *shape)
        self.alignment = dice.log_uniform(1, 40, *shape) * dice.chance(0.5, *shape)
        self.symmetry = 2 + 2 * dice.chance(0.3, *shape)  # Stripes, or a weave.
        self.veined = dice.chance(0.25, *shape)
        self.threshold = dice.normal(0.8, *shape)
        self.sharpness = dice.log_uniform(0.8, 10, *shape)
        self.strength = dice.log_uniform(0.4, 1.4, *shape)

    def paint(
        self, dice: Dice, pattern: Tensor, colour: Tensor, boldness: Tensor, side: int
    ) -> Tensor:
        """One (3, side, side) swatch for each pattern and colour."""
        count = len(pattern)
        noise = self._noise(dice, pattern, side)
        noise = torch.where(self.veined[pattern], 1.3 - 1.7 * noise.abs(), noise)
        layers = torch.sigmoid((noise - self.threshold[pattern]) * self.sharpness[pattern])
        layers = (layers - layers.mean((2, 3), keepdim=True)) * self.strength[pattern]
        tints = natural_colours(dice, count, 2) * 0.6
        tints += (tints.mean(-1, keepdim=True).sign() * 0.12).expand_as(tints)  # Never invisible.
        base = self.colours[colour] + 0.2 * natural_colours(dice, count)
        swatches = base[..., None].baddbmm(tints.mT * boldness.view(-1, 1, 1), layers.flatten(2))
        return swatches.view(count, 3, side, side)

    def _noise(self, dice: Dice, pattern: Tensor, side: int) -> Tensor:
        count = len(pattern)
        down = torch.fft.fftfreq(side, 1 / side, device=dice.device)[:, None]
        across = torch.fft.rfftfreq(side, 1 / side, device=dice.device)[None, :]
        cycles = torch.hypot(down, across).clamp(min=1)
        peak = self.frequency[pattern] * dice.normal(0.15, count, 1, 1, 1).exp()
        direction = self.direction[pattern] + dice.uniform(0, pi, count, 1, 1, 1)
        turn = (torch.atan2(down, across) - direction) * self.symmetry[pattern]
        log_gain = -0.5 * ((cycles.log() - peak.log()) / self.bandwidth[pattern]).square()
        log_gain += self.alignment[pattern] * (turn.cos() - 1)
        gain = (log_gain - log_gain.amax((2, 3), keepdim=True)).clamp(min=-20).exp() / cycles
        spectrum = torch.view_as_complex(dice.normal(1, *gain.shape, 2) * gain[..., None])
        noise = torch.fft.irfft2(spectrum, s=(side, side), norm="forward")
        return noise * noise.square().mean((2, 3), keepdim=True).add(1e-12).rsqrt()
