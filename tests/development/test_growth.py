import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from neonate import FadeIn, Growth, State, masked_kernels
from neonate.development.masks import kernel_mask
from neonate.models.network import Architecture
from neonate.spec import ImageSpec

IMAGES = torch.rand(4, 3, 32, 32, generator=torch.Generator().manual_seed(0))


def backbone(name):
    torch.manual_seed(0)
    model = Architecture(name, 0.125, (64, 128, 128, 128), (1, 2, 1, 0), 1, "small").build(
        ImageSpec(3, 32, 32)
    )
    if name == "fast":
        model.stem.fit(IMAGES)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            nn.init.ones_(module.weight)  # timm starts a residual branch at zero.
    return model


def output(model, **state):
    Growth(model).fade(State(**state))
    return model(IMAGES)


@pytest.mark.parametrize("name", ["fast", "growing-vgg", "resnet18"])
def test_adding_a_layer_does_not_move_the_output(name):
    model = backbone(name)
    before = output(model, settled=0.25, grown=0.25)
    assert torch.equal(output(model, settled=0.25, grown=0.75, alpha=0), before)
    just_after = output(model, settled=0.25, grown=0.75, alpha=1e-6)
    torch.testing.assert_close(just_after, before, atol=1e-3, rtol=0)
    grown = output(model, settled=0.25, grown=0.75)
    almost = output(model, settled=0.25, grown=0.75, alpha=1 - 1e-6)
    torch.testing.assert_close(almost, grown, atol=1e-3, rtol=0)
    assert (grown - before).abs().max() > 0.05


def test_equation_3():
    model = backbone("growing-vgg")
    old = model.first(model.normalize(IMAGES))
    new = model.later[0].layer(old)
    expected = 0.7 * old.mean((2, 3)) + 0.3 * new.mean((2, 3))
    torch.testing.assert_close(output(model, settled=0, grown=0.25, alpha=0.3), expected)


def test_a_dormant_layer_costs_nothing():
    layer = FadeIn(nn.Conv2d(3, 3, 3, padding=1))
    layer.grow(0)
    with FlopCounterMode(display=False) as counter:
        assert layer(IMAGES) is IMAGES
    assert counter.get_total_flops() == 0


def test_a_frozen_block_keeps_its_weights_and_statistics():
    model = backbone("fast")
    optimizer = torch.optim.SGD(model.parameters(), 0.1, weight_decay=0.1)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    Growth(model, model.blocks()).apply(State(frozen=2))
    model(IMAGES).square().sum().backward()
    optimizer.step()
    moved = [
        name for name, value in model.state_dict().items() if not torch.equal(value, before[name])
    ]
    assert {name[:8] for name in moved} == {"groups.2", "groups.3"}


def test_what_the_user_froze_stays_frozen():
    model = nn.Sequential(nn.Linear(2, 2).requires_grad_(False), nn.Linear(2, 2))
    Growth(model).apply(State())
    assert [each.requires_grad for each in model.parameters()] == [False, False, True, True]


@pytest.mark.parametrize(
    ("kernel", "picture"),
    [
        ("centre", "... .#. ..."),
        ("alternating", "#.# .#. #.#"),
        ("full", "### ### ###"),
        ("centre", ".... .#.. ..#. ...."),
        ("alternating", "#.#. .#.# #.#. .#.#"),
        ("centre", "#. .#"),
        ("centre", "#"),
    ],
)
def test_masks_of_section_2_2(kernel, picture):
    rows = [[tap == "#" for tap in row] for row in picture.split()]
    assert kernel_mask(kernel, len(rows), len(rows)).tolist() == rows


def test_a_masked_tap_contributes_nothing_and_does_not_drift():
    layer = nn.Conv2d(3, 4, 3, padding=1, bias=False)
    optimizer = torch.optim.SGD(layer.parameters(), 0.1, momentum=0.9, weight_decay=0.1)
    before = layer.weight.detach().clone()
    for _ in range(3):
        with masked_kernels(layer, "centre"):
            result = layer(IMAGES)
            torch.testing.assert_close(result, torch.conv2d(IMAGES, layer.weight[..., 1:2, 1:2]))
            result.square().mean().backward()
            optimizer.step()
    mask = kernel_mask("centre", 3, 3)
    assert torch.equal(layer.weight != before, mask.expand_as(before))
    assert not optimizer.state[layer.weight]["momentum_buffer"][..., ~mask].any()
