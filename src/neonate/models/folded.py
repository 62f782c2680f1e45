"""The fast network for bf16 prediction on a CPU. What is the same in each batch is done once."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neonate.models import fourier
from neonate.models.fast import Layer


def folded[M: nn.Module](model: M) -> M:
    """A copy of a trained model, which can no longer learn."""
    model = deepcopy(model)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, Layer):
            model.set_submodule(name, _FoldedLayer(layer))
    return model


class _FoldedLayer(nn.Module):
    """BatchNorm's scale is positive, so it can pass the pool and go into the kernels."""

    @torch.no_grad()
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        norm, self.layer = layer.norm, layer
        assert norm.running_mean is not None and norm.running_var is not None
        scale = (norm.running_var + norm.eps).rsqrt()
        layer.conv.weight.mul_(scale.view(-1, 1, 1, 1))
        layer.conv.bfloat16()
        self.bias = (norm.bias - norm.running_mean * scale).view(-1, 1, 1).bfloat16()
        self._gains: dict[tuple[int, ...], Tensor] = {}

    def forward(self, x: Tensor) -> Tensor:
        conv, size = self.layer.conv, tuple(x.shape[-2:])
        if conv.kernel_size == (3, 3) and fourier.is_faster(x, conv.out_channels):
            if size not in self._gains:
                self._gains[size] = fourier.gains_of(conv.weight, *size)
            x = fourier.filtered(x, self._gains[size])
        else:
            x = self.layer.convolve(x)
        if self.layer.pool and min(x.shape[-2:]) > 1:
            # Unlike `max_pool2d`, this finds no indices for a backward pass.
            x = torch.maximum(x[..., :-1:2, :], x[..., 1::2, :])
            x = torch.maximum(x[..., :-1:2], x[..., 1::2])
        return F.silu(x.add_(self.bias), inplace=True)
