"""A 3x3 convolution, forward and backward, by oneDNN and our way for that precision."""

from functools import partial

import torch
from common import arguments, timed
from torch.nn import functional as F

from neonate.devices import keep_freed_memory
from neonate.models import fourier, winograd

SHAPES = [  # Side, inputs and outputs.
    (20, 64, 128),
    (13, 64, 64),
    (9, 64, 64),
    (10, 128, 128),
    (10, 128, 256),
    (8, 128, 128),
    (7, 192, 192),
    (5, 256, 256),
    (3, 320, 320),
    (2, 384, 384),
]


def direct(x, weight):
    return F.conv2d(x, weight.to(x.dtype), padding=1)


def learn(convolve, x, weight):
    y = convolve(x, weight)
    torch.autograd.grad(y, (x, weight), y.detach())


def channels_last(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype).to(memory_format=torch.channels_last).requires_grad_()


options = arguments(__doc__, data=False, batches=[32, 64, 384], precision="bf16")
ways = {"bf16": (torch.bfloat16, fourier), "fp32": (torch.float32, winograd)}
dtype, our_way = ways[options.precision]
keep_freed_memory()
for count in options.batches:
    for side, inputs, outputs in SHAPES:
        x = channels_last(count, inputs, side, side, dtype=dtype)
        weight = channels_last(outputs, inputs, 3, 3)
        steps = [partial(learn, way, x, weight) for way in (direct, our_way.convolve)]
        plain, ours = (min(timed(step) for _ in range(7)) for step in steps)
        print(
            f"{count} maps of {side} px, {inputs} to {outputs} channels: {1000 * plain:.1f} ms, "
            f"and {plain / ours:.2f} times as fast our way"
            f"{'' if our_way.is_faster(x, outputs) else ' (not used)'}"
        )
