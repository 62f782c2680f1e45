import shutil
from pathlib import Path

import pytest
import torch
from helpers import QUICK
from torch import nn
from torchvision import transforms
from torchvision.datasets import ImageFolder

import neonate
from neonate import InputError


class Net(nn.Module):
    def __init__(self, last=lambda scores: scores):
        super().__init__()
        self.layer, self.last = nn.Linear(3, 3), last

    def forward(self, images):
        return self.last(self.layer(images.mean((2, 3))))


def test_a_dataset_and_its_files_are_the_same_images(colours):
    dataset = ImageFolder(colours / "train", transforms.ToTensor())
    run = neonate.train(dataset, epochs=1, settings=QUICK)
    scores = neonate.evaluate(run, colours / "train")
    assert scores["eval_seen"] == run.summary["train_images"]
    assert (scores["classes"], scores["accuracy"]) == (dataset.classes, run.accuracy)


def test_a_normalised_dataset_is_refused(colours):
    steps = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 0.2)])
    with pytest.raises(InputError, match="leave out any Normalize"):
        neonate.train(ImageFolder(colours / "train", steps))


def test_a_file_missing_from_a_dataset_is_skipped(colours):
    dataset = ImageFolder(shutil.copytree(colours / "train", "data"))
    Path(dataset.samples[4][0]).unlink()
    (skipped,) = neonate.train(dataset, epochs=1, settings=QUICK).summary["skipped"]
    assert skipped["path"] == "dataset[4]"


def test_a_module_is_trained_in_place_even_by_a_finished_run(colours):
    first, second = Net(torch.squeeze), Net(torch.squeeze)
    for module in (first, second):
        run = neonate.train(colours, model=module, out="run", resume=True, device="cpu")
    assert torch.equal(first.layer.weight, second.layer.weight)
    assert (
        neonate.predict(run, colours / "test/red/0.png", model=Net(torch.squeeze))[0].label == "red"
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dict, "be or make an nn.Module"),
        (Net(lambda scores: (scores,)), "one tensor, not a tuple"),
        (Net().double(), "Double"),
    ],
)
def test_a_module_that_cannot_work_says_why(model, message, colours):
    with pytest.raises(InputError, match=message):
        neonate.train(colours, model=model)
