from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import noise, save

import neonate
from neonate.files import read_csv
from neonate.models.network import Architecture
from neonate.pipeline.inputs import Inputs
from neonate.recipe.loading import load_recipe
from neonate.spec import ImageSpec
from neonate.studies.papers import TABLES, paper_study

TINY = {"network.width": 0.0625, "batch_size": 36, "monitor": "off"}


@pytest.mark.parametrize("table", ["table2", "table3", "table5", "table6"])
def test_every_arm_trains(table, colours, capsys):
    result = neonate.reproduce(table, data=colours, scale=0.01, seeds=1, settings=TINY)
    assert [arm.name for arm in result.arms] == [row.name for row in TABLES[table]]
    assert all(arm.cost["epoch"] == 4 and arm.cost["flops"] for arm in result.arms)
    assert capsys.readouterr().err.startswith("Expected cost")
    shown = [
        result.folder / "report.html",
        result.folder / "results.csv",
        result.arms[0].runs[0] / "report.html",
    ]
    for text in (str(result), *(path.read_text() for path in shown)):
        assert "Not comparable with the paper" in text and "other data" in text


def test_without_options_the_settings_are_the_papers(colours):
    study = paper_study("table2", Inputs(colours), 1, 5, (), {}, torch.device("cpu"))
    (phase,) = study.arms[3].recipe.phases
    assert (phase.epochs, phase.batch_size, study.arms[3].published) == (
        350,
        128,
        pytest.approx(0.9416),
    )
    assert study.caveat == "Not comparable with the paper: other data."


def test_large_images_take_the_imagenet_forms():
    rng = np.random.default_rng(0)
    for index in range(12):
        save(Path(f"data/n{index % 3}/{index}.png"), noise(rng, 81))
    Path("classes.txt").write_text("n0\r\nn2\r\n")
    rows = [f"{name}-refining" for name in ("resnet18", "vgg13", "densenet121")]
    result = neonate.reproduce(
        "table5", data="data", classes="classes.txt", scale=0.02, seeds=1, only=rows, settings=TINY
    )
    config = result.arms[0].runs[0].config
    assert (config["architecture"]["size"], config["architecture"]["form"]) == (72, "standard")
    assert config["classes"] == ["n0", "n2"] and result.arms[0].published == pytest.approx(0.7416)


@pytest.mark.parametrize(
    ("model", "millions"),
    [
        ("resnet18", 11.2),
        ("resnet50", 23.5),
        ("vgg13_bn", 9.4),
        ("densenet121", 6.9),
        ("growing-vgg", 5.3),
    ],
)
def test_the_small_forms_have_their_usual_sizes_and_take_24_px(model, millions):
    backbone = Architecture(model, 1, (), (), 1, "small").build(ImageSpec(3, 32, 32)).eval()
    assert round(sum(weight.numel() for weight in backbone.parameters()) / 1e6, 1) == millions
    assert backbone(torch.zeros(1, 3, 24, 24)).ndim == 2


def test_the_dpt_benchmark_with_edges_in_bipeds_layout(colours):
    for split, folder in (("train", "rgbr/real"), ("test", "rgbr")):
        for index in range(8):
            photo, edges = np.zeros((64, 96, 3), np.uint8), np.zeros((64, 96), np.uint8)
            photo[:, 20 + 6 * index :], edges[:, 20 + 6 * index] = 200, 255
            save(Path(f"biped/edges/imgs/{split}/{folder}/{index}.jpg"), photo)
            save(Path(f"biped/edges/edge_maps/{split}/{folder}/{index}.png"), edges)
    settings = {
        "size": 32,
        "epochs": 1,
        "phases.0.epochs": 120,
        "world.images": 32,
        "monitor": "off",
    }
    settings |= {"optimizer.lr": 0.003}
    pretrained = neonate.pretrain(recipe="dpt", data="biped", settings=settings)
    *_, edges, shapes = read_csv(pretrained / "metrics.csv")
    assert pretrained.summary["f_score"] == float(edges["eval_f_score"]) > 0.8
    assert shapes["phase"] == "shapes"
    assert "Predicted edges" in (pretrained / "report.html").read_text()
    with pytest.raises(neonate.InputError, match="pre-training run"):
        neonate.load(pretrained)

    result = neonate.reproduce(
        "dpt",
        data=colours,
        seeds=1,
        settings={"size": 32, "epochs": 1, "world.images": 32, "phases.1.dropout": 0},
    )
    phases = {
        arm.name: [each.name for each in load_recipe(arm.runs[0] / "recipe.toml").phases]
        for arm in result.arms
    }
    assert phases == {
        "vanilla": ["benchmark"],
        "dpt": ["edges", "shapes", "benchmark"],
        "no-edges": ["shapes", "benchmark"],
        "no-shapes": ["edges", "benchmark"],
    }
    assert "dpt: edges" in (result.folder / "report.html").read_text()
