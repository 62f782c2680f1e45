import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from neonate.models import fourier

counts, sides = st.integers(1, 4), st.integers(1, 9)


def both_ways(x, weight):
    """The output and both gradients, by spectra and directly."""
    x, weight = x.requires_grad_(), weight.requires_grad_()
    outputs = fourier.convolve(x, weight), F.conv2d(x.double(), weight.double(), padding=1)
    downstream = torch.randn(outputs[0].shape)
    return [(y, *torch.autograd.grad(y, (x, weight), downstream.to(y.dtype))) for y in outputs]


@given(counts, counts, counts, sides, sides)
def test_it_equals_a_convolution_forward_and_backward(count, inputs, outputs, height, width):
    torch.manual_seed(0)
    x = torch.randn(count, inputs, height, width, dtype=torch.float64)
    ours, direct = both_ways(x, torch.randn(outputs, inputs, 3, 3, dtype=torch.float64))
    torch.testing.assert_close(ours, direct)


@given(sides)
def test_in_bf16_it_is_within_a_percent(side):
    torch.manual_seed(0)
    x = F.silu(torch.randn(8, 16, side, side)).bfloat16()
    for ours, direct in zip(*both_ways(x, torch.randn(16, 16, 3, 3)), strict=True):
        assert (ours - direct).norm() < 0.01 * direct.double().norm()


def test_batch_norm_gets_channels_last_on_both_sides():
    x = torch.randn(4, 8, 5, 5).to(memory_format=torch.channels_last)
    (output, gradient, _), _ = both_ways(x, torch.randn(8, 8, 3, 3))
    assert output.is_contiguous(memory_format=torch.channels_last)
    assert gradient.is_contiguous(memory_format=torch.channels_last)


def test_training_can_follow_inference_mode():
    x, weight = torch.randn(2, 2, 11, 3), torch.randn(2, 2, 3, 3)
    with torch.inference_mode():
        expected = fourier.convolve(x, weight)
    (output, _, _), _ = both_ways(x, weight)
    assert torch.equal(output, expected)
