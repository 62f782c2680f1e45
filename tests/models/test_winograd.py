import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from neonate.models import winograd
from neonate.models.fast import Layer

counts, sides = st.integers(1, 4), st.integers(1, 13)


def with_gradients(convolve, x, weight):
    """The output, both gradients, and a gradient of a gradient, as a gradient penalty needs."""
    x, weight = x.requires_grad_(), weight.requires_grad_()
    y = convolve(x, weight)
    of_x, of_weight = torch.autograd.grad(y.square().sum(), (x, weight), create_graph=True)
    return y, of_x, of_weight, *torch.autograd.grad(of_x.square().sum(), weight)


@given(counts, counts, counts, sides, sides)
def test_it_equals_a_convolution_forward_and_backward(count, inputs, outputs, height, width):
    torch.manual_seed(0)
    x, weight = (
        torch.randn(count, inputs + 3, height, width),
        torch.randn(outputs + 3, inputs + 3, 3, 3),
    )
    direct = with_gradients(lambda *both: F.conv2d(*both, padding=1), x.double(), weight.double())
    for ours, wanted in zip(with_gradients(winograd.convolve, x, weight), direct, strict=True):
        assert (ours - wanted).norm() < 2e-5 * wanted.norm()


def test_training_can_follow_inference_mode():
    x, weight = torch.randn(5, 2, 14, 3), torch.randn(2, 2, 3, 3)
    with torch.inference_mode():
        expected = winograd.convolve(x, weight)
    assert torch.equal(with_gradients(winograd.convolve, x, weight)[0], expected)


def test_an_exported_layer_serves_any_batch(monkeypatch):
    monkeypatch.setattr(winograd, "_IS_MEASURED", True)
    layer, x = Layer(64, 64).eval(), torch.randn(24, 64, 5, 5)
    assert winograd.is_faster(x, 64)
    exported = torch.export.export(layer, (x,), dynamic_shapes=({0: torch.export.Dim("count")},))
    torch.testing.assert_close(exported.module()(x[:3]), layer(x)[:3], atol=1e-4, rtol=0)
