import torch
from hypothesis import given
from hypothesis import strategies as st

from neonate.models.fast import FastNetwork
from neonate.models.folded import folded


@given(st.integers(6, 21), st.integers(6, 21), st.sampled_from([2, 3]))
def test_a_folded_network_gives_the_same_features(height, width, entry_kernel):
    torch.manual_seed(0)
    network, images = (
        FastNetwork((32, 32), (1, 2), 2, entry_kernel),
        torch.rand(30, 3, height, width),
    )
    network.stem.fit(images)
    with torch.no_grad():
        for name, bias in network.named_parameters():
            if name.endswith("bias"):
                bias.normal_()
        network(images)
        copy, wanted = folded(network.eval()), network(images)
        with torch.autocast("cpu", torch.bfloat16):
            found = copy(images.contiguous(memory_format=torch.channels_last))
    assert (found - wanted).norm() < 0.03 * wanted.norm()
