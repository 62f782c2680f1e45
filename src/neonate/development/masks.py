"""Receptive-field growth: kernels that start with only some of their taps."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from neonate.development.schedule import Kernel


def kernel_mask(
    kernel: Kernel, height: int, width: int, device: torch.device | None = None
) -> Tensor:
    """Which taps are active. The centre of an even kernel is its two middle diagonal taps."""
    rows = torch.arange(height, device=device)[:, None]
    columns = torch.arange(width, device=device)[None, :]
    top, left = (height - 1) // 2, (width - 1) // 2
    centre = (rows == top) & (columns == left) | (rows == height // 2) & (columns == width // 2)
    if kernel == "centre":
        return centre
    if kernel == "alternating":
        return ((rows + columns) % 2 == (top + left) % 2) | centre
    return torch.ones_like(centre)


@contextmanager
def masked_kernels(model: nn.Module, kernel: Kernel) -> Iterator[None]:
    """Inside the block, masked taps are zero and get no gradient; after it they are as before.

    Take the optimiser's step inside the block too, so that weight decay cannot move them.
    """
    if kernel == "full":
        yield
        return
    convolutions = [module for module in model.modules() if isinstance(module, nn.Conv2d)]
    hidden = []
    for weight in dict.fromkeys(convolution.weight for convolution in convolutions):
        mask = kernel_mask(kernel, weight.shape[2], weight.shape[3], weight.device)
        hook = (
            weight.register_hook(partial(torch.mul, other=mask)) if weight.requires_grad else None
        )
        hidden.append((weight.detach(), mask, weight.detach().clone(), hook))
        weight.detach().mul_(mask)
    try:
        yield
    finally:
        for weight, mask, before, hook in hidden:
            weight.copy_(torch.where(mask, weight, before))
            if hook:
                hook.remove()
