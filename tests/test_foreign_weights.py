from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from helpers import noise, save
from sklearn.linear_model import LogisticRegression
from torch import nn

import neonate
from neonate.models.backbone import looks_trained
from neonate.models.timm_models import TimmBackbone, fixed_side
from neonate.recipe.loading import load_recipe
from neonate.spec import ImageSpec
from neonate.tasks.classes import Classes
from neonate.training.head_fit import fit_linear


@pytest.fixture
def asked(monkeypatch):
    """What timm was asked for. It gives random weights, and downloads nothing."""
    asked, create = [], timm.create_model

    def offline(name, pretrained=False, **options):
        asked.append((name, pretrained))
        return create(name, **options)

    monkeypatch.setattr(timm, "create_model", offline)
    return asked


def trained_looking(*last):
    module = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), *last)
    nn.init.uniform_(module[1].weight, 0.9, 1.1)
    return module


def test_weights_are_asked_for_by_tag_and_their_licence_is_said(colours, asked, capsys):
    run = neonate.train(colours, init="timm/test_resnet", size=32)
    assert "test_resnet.r160_in1k. Licence: apache-2.0" in capsys.readouterr().err
    assert neonate.evaluate(run, colours)["accuracy"] == run.accuracy
    assert asked == [("test_resnet.r160_in1k", True), ("test_resnet.r160_in1k", False)]
    assert load_recipe(run / "recipe.toml").init == "timm/test_resnet.r160_in1k"
    neonate.train(colours, init="imagenet", epochs=0, size=32)
    assert asked[-1] == ("resnet18.a1_in1k", True)


@pytest.mark.parametrize("has_scores", [False, True])
def test_features_that_suffice_stay_frozen(has_scores, colours):
    def made():
        return trained_looking(
            *[nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)] * has_scores
        )

    module = made()
    before = module[0].weight.clone()
    run = neonate.train(colours, model=module, device="cpu")
    assert run.accuracy == 1 and torch.equal(module[0].weight, before)
    (phase,) = load_recipe(run / "recipe.toml").phases
    assert (phase.head, phase.epochs) == ("fitted", 0)
    assert neonate.load(run, model=made())(colours / "test/red/0.png")[0].probability > 0.9


def test_features_that_miss_the_labels_are_fine_tuned():
    rng = np.random.default_rng(0)
    for index in range(120):  # Green tells the class, and the module starts blind to it.
        save(
            Path(f"data/{index % 2}/{index}.png"),
            noise(rng, 12) // 4 + np.uint8([100, 200 * (index % 2), 100]),
        )
    module = trained_looking()
    module[0].weight.data[:, 1] = 0
    run = neonate.train("data", model=module, device="cpu")
    assert run.accuracy > 0.8 and load_recipe(run / "recipe.toml").phases[0].epochs > 0


def test_a_fitted_head_is_as_good_as_a_tuned_logistic_regression():
    torch.manual_seed(0)
    targets = torch.arange(2200) % 5
    features = 40 * (0.25 * torch.randn(5, 100)[targets] + torch.randn(2200, 100)) + 7
    layer = fit_linear(Classes("abcde"), features[:200], targets[:200], torch.arange(200) % 4).layer
    peers = [
        LogisticRegression(alpha=x).fit(features[:200], targets[:200]) for x in (1e6, 1e4, 1e2)
    ]
    best = max(each.score(features[200:], targets[200:]) for each in peers)
    assert (layer(features[200:]).argmax(1) == targets[200:]).float().mean() > best - 0.015


@pytest.mark.parametrize("name", ["resnet10t", "test_vit", "test_convnext", "test_nfnet"])
def test_fresh_models_do_not_look_trained(name):
    assert not looks_trained(timm.create_model(name))


def test_transformers_get_a_size_that_fits_and_give_maps_channels_first():
    assert fixed_side("vit_small_patch14_dinov2.lvd142m", 128) == 126
    swin = "swin_tiny_patch4_window7_224"
    assert fixed_side(swin, 128) == 224
    backbone = TimmBackbone(swin, ImageSpec(3, 224, 224), 1, "standard", False)
    assert backbone.maps(torch.zeros(1, 3, 224, 224)).shape == (1, 768, 7, 7)
