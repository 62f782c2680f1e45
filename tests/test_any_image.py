from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tifffile
import torch
from helpers import QUICK, noise, save
from PIL import Image

import neonate
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.settling import plan_job
from neonate.pipeline.trials import explained_when_left_out
from neonate.recipe.loading import load_recipe


def settled(folder, **settings):
    return plan_job(load_recipe("default", settings), Inputs(folder), torch.device("cpu")).recipe


def test_the_band_that_holds_the_label_is_found_and_used_everywhere():
    rng = np.random.default_rng(0)
    for index in range(40):
        bands = rng.integers(0, 4000, (5, 16, 16), np.uint16)
        bands[4] = rng.integers(0, 20, (16, 16))  # Far fainter than the others.
        (bands[4] if index % 2 else bands[4].T)[::4] += 60
        Path(f"data/{index % 2}").mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(
            f"data/{index % 2}/{index}.tif", bands, imagej=True, metadata={"axes": "CYX"}
        )
    assert 5 in settled("data").network.colours
    assert 5 in settled("data", data={"group_pattern": r"(\d)\.tif"}).network.colours
    run = neonate.train("data", epochs=25, settings=QUICK | {"augment.flip": "mirror"})
    assert run.accuracy == 1
    assert neonate.predict(run, np.moveaxis(bands, 0, -1))[0].label == "1"
    assert "channels" in neonate.predict(run, noise(rng))[0].error
    session = onnxruntime.InferenceSession(neonate.export(run, "model.onnx"))
    assert session.get_inputs()[0].shape[1] == 5
    assert Image.open(neonate.preview("data", out="preview.png")).width > 400


def test_a_strip_keeps_its_proportions():
    rng = np.random.default_rng(0)
    for index in range(8):
        save(Path(f"data/{index % 2}/{index}.jpg"), Image.fromarray(noise(rng)).resize((1600, 256)))
    size = settled("data").input_size
    assert size.width / size.height == pytest.approx(6.25, rel=0.05)


@pytest.mark.parametrize(("pit", "is_enlarged"), [(3, True), (40, False)])
def test_only_a_small_detail_gets_more_pixels(pit, is_enlarged):
    rng = np.random.default_rng(0)
    for index in range(48):
        pixels = np.array(Image.fromarray(noise(rng, 80)[..., 0] + 90).resize((320, 320)))
        top, left = rng.integers(10, 190, 2)
        pixels[top : top + pit, left : left + pit] *= index % 2
        save(Path(f"data/{index % 2}/{index}.png"), pixels)
    recipe = settled("data")
    assert (recipe.size > 80, recipe.network.pool == "every") == (is_enlarged, is_enlarged)


def test_a_trial_explains_nothing_of_random_labels():
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(96, 500, generator=generator).double()
    targets = torch.eye(2).double()[torch.arange(96) % 2]
    assert explained_when_left_out(features, targets) < 0.1
    assert explained_when_left_out(features + targets[:, :1], targets) > 0.9
