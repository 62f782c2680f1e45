"""Your own `nn.Module` and `Dataset`, trained by neonate's loop."""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import Dataset

import neonate


class Digits(Dataset):
    """Pairs of an image (a tensor, an array or a PIL image) and a label."""

    def __init__(self):
        self.digits = load_digits()

    def __len__(self):
        return len(self.digits.target)

    def __getitem__(self, index):
        return torch.tensor(self.digits.images[index] / 16)[None], self.digits.target[index]


class Net(nn.Module):
    """It is given values from 0 to 1. It may return class scores, as here, or features."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1, 32, 3), nn.BatchNorm2d(32), nn.ReLU())
        self.scores = nn.Linear(32 * 6 * 6, 10)

    def forward(self, images):
        return self.scores(self.layers(images).view(len(images), -1))


if __name__ == "__main__":
    run = neonate.train(Digits(), model=Net(), epochs=10)
    accuracy = run.accuracy
    print(f"Accuracy: {accuracy:.1%}")
    classifier = neonate.load(run, model=Net())
    print(classifier(Digits()[3][0]))
