import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import QUICK, shrunk
from PIL import Image

import neonate
from neonate import InputError


def test_every_kind_of_input_gives_the_same(trained, colours):
    classifier, path = neonate.load(trained), colours / "test/green/0.png"
    array = np.array(Image.open(path))
    tensor = torch.from_numpy(array).permute(2, 0, 1)
    inputs = [
        path,
        str(path),
        Image.open(path),
        array,
        tensor,
        tensor / 255,
        torch.stack([tensor] * 2),
    ]
    probabilities = classifier.probabilities(inputs)
    assert probabilities.shape == (8, 3)
    np.testing.assert_allclose(probabilities, probabilities[[0] * 8], atol=1e-5)
    assert [each.label for each in classifier(array)] == ["green"]


@pytest.mark.parametrize("recipe", ["default", "speedrun", "jaiswal-imagenet"])
def test_onnx_gives_the_labels_of_predict(recipe, colours):
    run = neonate.train(colours, recipe=recipe, settings=shrunk(recipe))
    session = onnxruntime.InferenceSession(neonate.export(run, "out/model.onnx"))
    assert [path.name for path in Path("out").iterdir()] == ["model.onnx"]
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["blue", "green", "red"]
    side = json.loads(metadata["preprocessing"])["size"]
    paths = sorted(colours.glob("test/*/*.png"))
    pixels = [Image.open(path).resize((side, side), Image.Resampling.BICUBIC) for path in paths]
    images = np.stack(pixels).transpose(0, 3, 1, 2).astype(np.float32) / 255
    expected = neonate.load(run).probabilities(paths)
    for count in (1, 18):
        (found,) = session.run(["probabilities"], {"images": images[:count]})
        np.testing.assert_allclose(found, expected[:count], atol=1e-4)


def test_a_run_that_cannot_be_opened_says_why(trained):
    with pytest.raises(InputError, match="is not a run folder"):
        neonate.load(".")
    run = shutil.copytree(trained, Path("run"))
    (run / "model.safetensors").write_bytes(b"junk")
    with pytest.raises(InputError, match=r"model\.safetensors' is damaged"):
        neonate.load(run)
    (run / "config.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match=r"format 3\. Upgrade"):
        neonate.load(run)


def test_a_checkpoint_cannot_run_code(colours):
    class Payload:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    run = neonate.train(colours, epochs=1, settings=QUICK)
    (run / "summary.json").unlink()
    torch.save(Payload(), run / "checkpoint.pt")
    with pytest.raises(InputError, match="is damaged"):
        neonate.train(colours, out=run, resume=True)
    assert not Path("ran").exists()
