import numpy as np
import onnxruntime
import torch
from helpers import photo
from hypothesis import given
from hypothesis import strategies as st

import neonate
from neonate.runs.familiarity import Familiarity


@given(st.sampled_from([5, 60]), st.integers(1, 4), st.integers(0, 99))
def test_few_new_images_of_the_same_kind_are_flagged_though_training_had_copies(
    width, copies, seed
):
    torch.manual_seed(seed)
    mixing = torch.randn(width, width)
    train, new = (torch.randn(count, width) @ mixing for count in (300, 1000))
    model = Familiarity.fit(train.repeat(copies, 1), torch.arange(300).repeat(copies))
    assert (model(new) > 1).float().mean() < 0.06
    assert (model(6 * new) > 1).float().mean() > 0.9


def test_other_images_are_flagged_in_python_and_onnx(trained, colours):
    classifier = neonate.load(trained)
    own = classifier.chunks(colours / "test")
    others = [np.full((64, 64, 3), level, np.uint8) for level in (0, 128, 255)]
    pixels = np.concatenate([next(own).pixels, others, [photo(0, (64, 64))]])
    flags = [each.familiar for each in classifier(pixels)]
    assert sum(flags[:18]) >= 17 and not any(flags[18:])
    assert list(classifier.strangeness(pixels) <= 1) == flags
    session = onnxruntime.InferenceSession(neonate.export(trained, "model.onnx"))
    images = pixels.transpose(0, 3, 1, 2) / np.float32(255)
    assert list(session.run(["familiar"], {"images": images})[0]) == flags
