import pytest
import torch
from helpers import shrunk
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate.recipe.loading import load_recipe
from neonate.synthetic.cells import Cells
from neonate.synthetic.drawing import Dice, Drawing, Swatches, coordinates
from neonate.synthetic.generator import Generator
from neonate.synthetic.lands import Lands
from neonate.synthetic.objects import FAR, _cast
from neonate.synthetic.shapes import SHAPES, draw_shapes
from neonate.tasks.edges import Edges

CPU = torch.device("cpu")


@given(st.integers(8, 70), st.integers(0, 99), st.sampled_from([0, 9]), st.sampled_from([0, 9]))
def test_scenes_are_seeded_at_any_size(side, seed, cells, lands):
    world = {"world.objects": 4, "world.patterns": 9, "world.cells": cells, "world.lands": lands}
    phase = load_recipe("pretrain", world).phases[-1]
    first, again, other = (
        Generator(phase, side, 0, CPU).draw(3, each, lambda drawing: drawing.regions)
        for each in (seed, seed, seed + 1)
    )
    assert first[0].shape == (3, side, side, 3) and first[0].float().std() > 0
    assert all(map(torch.equal, first, again, strict=True)) and not torch.equal(first[0], other[0])


@pytest.mark.parametrize("catalogue", [Cells, Lands])
def test_a_kind_of_flat_scene_shows_in_its_images(catalogue):
    kinds, which = catalogue(Dice(0, CPU), 8), torch.arange(8).repeat_interleave(12)
    greys = torch.tensor([0.8, 0.2, 0.5, 0.6]).view(4, 1, 1, 1, 1).expand(4, 96, 3, 32, 32)
    images, regions = kinds.compose(Dice(1, CPU), which, Swatches(*greys))
    assert images.isfinite().all()
    middles = (regions[..., 8:24, 8:24].diff() != 0).float().mean((1, 2, 3)).view(8, 12)
    assert middles.mean(1).std() > 2 * middles.std(1).mean() / 12**0.5  # Twice what chance gives.


def test_shapes_are_whole_and_have_their_areas():
    images, labels = draw_shapes(Dice(0, CPU), 150, 100)
    change = (images - images[..., :1, :1]).abs().sum(1)
    assert not change[:, [0, -1]].any() and not change[:, :, [0, -1]].any()
    points = coordinates(100, CPU).flatten(1).T
    for name, share in (
        ("circle", 1),
        ("hexagon", 0.827),
        ("square", 0.637),
        ("triangle", 0.413),
        ("star", 0.357),
    ):
        insides = [
            points[each.flatten() > each.max() / 2] for each in change[labels == SHAPES.index(name)]
        ]
        inside = max(insides, key=len)
        circle = torch.pi * ((inside - inside.mean(0)).norm(dim=1).max() * 50) ** 2
        assert len(inside) / circle == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize(
    ("roundness", "depths"), [(1.0, [-0.5, -0.3, FAR, FAR]), (0.3, [-0.5, -0.5, -0.5, FAR])]
)
def test_rays_meet_a_sphere_and_a_cube(roundness, depths):
    points = torch.tensor([[[0, 0.4, 0.45, 0.6], [0, 0, 0.45, 0]]])
    found = _cast(
        points, torch.zeros(1, 1, 3), torch.eye(3)[None, None] / 2, torch.full((1, 1, 3), roundness)
    )
    assert found.flatten().tolist() == pytest.approx(depths, abs=0.01)


def test_edges_are_where_regions_meet():
    regions = torch.tensor([[[[0.0, 0, 1], [0, 0, 1], [2, 2, 1]]]])
    assert Edges().drawn_targets(Drawing(regions, {}, regions))[0, 0].int().tolist() == [
        [0, 1, 0],
        [1, 1, 0],
        [0, 1, 0],
    ]


@pytest.mark.parametrize("model", ["fast", "resnet10t", "test_efficientnet", "test_convnext"])
def test_pretrained_weights_start_a_run(model, colours):
    start = neonate.pretrain(model=model, settings=shrunk("pretrain") | {"network.width": 1})
    rates = {f"optimizer.{name}": 1e-9 for name in ("lr", "bias_lr")}
    run = neonate.train(colours, init=start, epochs=1, settings=rates)
    before, after = start.weights(), run.weights()
    kernels = [name for name in before if before[name].ndim == 4]
    assert run.config["architecture"]["model"] == model and kernels
    for name in kernels:
        torch.testing.assert_close(after[name], before[name])
