import torch
from hypothesis import given
from hypothesis import strategies as st

from neonate.models.fast import Layer

sides = st.integers(1, 12)


@given(sides)
def test_a_2x2_entry_halves_the_map_as_a_3x3_does(side):
    x = torch.randn(2, 3, side, side)
    two, three = (Layer(3, 4, kernel, pool=True)(x) for kernel in (2, 3))
    assert two.shape == three.shape


@given(sides)
def test_a_2x2_entry_can_see_every_pixel(side):
    layer = Layer(1, 1, 2, pool=True).eval()
    torch.nn.init.ones_(layer.conv.weight)
    one_lit_pixel_each = torch.eye(side**2).view(-1, 1, side, side)
    assert (layer(one_lit_pixel_each).amax((1, 2, 3)) > 0).all()
