"""A step of the 2020 paper's network at its full width: each stage, and a plain fp32 loop."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, pairwise
from statistics import median
from time import perf_counter

import numpy as np
import torch
from common import arguments, scratch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, transforms
from torchvision.models import vgg

import neonate
from neonate.files import read_csv

STEPS = 5


def plain_step_seconds(data):
    steps = [transforms.RandomCrop(32, 4), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    loader = DataLoader(datasets.ImageFolder(data, transforms.Compose(steps)), 128, shuffle=True)
    features = vgg.make_layers([256, 256, "M"] * 4 + [256, 256], batch_norm=True)
    model = nn.Sequential(features, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 10))
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=1e-4)
    times = []
    for images, labels in islice(loader, 2 + STEPS):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        times.append(perf_counter())
    return median(np.diff(times[1:]))


if __name__ == "__main__":
    data = arguments(__doc__).data / "cifar10/test"
    # In a process of its own, so that it has the default allocator.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        plain = pool.submit(plain_step_seconds, data).result()
    print(f"Plain loop: {plain:.2f} s a step")

    # Five stages of equal length, and one step an epoch, so that each step has a row of metrics.
    settings = {"monitor": "off", "data.holdout": 0.002}
    for stage in range(5):
        settings |= {f"schedule.stages.{stage}.length": 1, f"schedule.stages.{stage}.fade": 0}
    settings |= {"data.classes": ["cat", "dog"], "data.per_class": 64, "epochs": 5 * (STEPS + 1)}
    with scratch() as folder:
        out = folder / "run"
        run = neonate.train(
            data, recipe="jaiswal-growing", out=out, device="cpu", settings=settings, quiet=True
        )
        rows = read_csv(run / "metrics.csv")
    costs = {}
    for before, row in pairwise(rows):
        cost = [float(row[key]) - float(before[key]) for key in ("seconds", "flops")]
        costs.setdefault((row["stage"], row["size"]), []).append(cost)
    medians = {stage: np.median(each, 0) for stage, each in costs.items()}
    for (stage, size), cost in medians.items():
        time_share, flop_share = cost / medians["5", "32"]
        print(
            f"Stage {stage}, {size} px: {cost[0]:.2f} s, {time_share:.0%}; FLOPs {flop_share:.0%}"
        )
    print(
        f"The full network is {plain / medians['5', '32'][0]:.1f} times as fast as the plain loop"
    )
