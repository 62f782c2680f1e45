import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from PIL import Image

from neonate.errors import Interrupted
from neonate.recipe.loading import load_recipe
from neonate.training.optimizers import Optimizers

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/data")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TINTS = {"blue": (0, 0, 90), "green": (0, 90, 0), "red": (90, 0, 0)}
QUICK = {"network.width": 0.125, "init": "none", "batch_size": 12}
QUICK_WORDS = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]


def noise(rng, side=24):
    return rng.integers(0, 160, (side, side, 3), dtype=np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(path, **options)
    return path


def photo(seed, size=(96, 96)):
    """Clouds with detail at every scale, as a photograph has."""
    rng = np.random.default_rng(seed)
    layers = (Image.fromarray(noise(rng, side)) for side in (4, 8, 16, 32))
    pixels = np.mean([layer.resize(size) for layer in layers], axis=0)
    return Image.fromarray((3 * pixels - 110).clip(0, 255).astype(np.uint8))


def zero_a_block(path):
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 512] = bytes(512)
    path.write_bytes(content)


def write_classes(root, count, seed=0, names=tuple(TINTS), suffix="png"):
    rng = np.random.default_rng(seed)
    for name, tint in zip(names, TINTS.values(), strict=False):
        for index in range(count):
            save(root / name / f"{index}.{suffix}", noise(rng) + np.array(tint, np.uint8))
    return root


def shrunk(name):
    """Settings under which a built-in recipe takes a few steps in every stage."""
    recipe = load_recipe(name)
    settings = {"network.width": 0.0625, "init": "none", "size": 32, "batch_size": 6, "epochs": 2}
    settings |= {"world.images": 12, "world.objects": 5, "world.patterns": 5, "monitor": "off"}
    for index, phase in enumerate(recipe.phases):
        for number, stage in enumerate(phase.schedule.stages):
            key = f"phases.{index}.schedule.stages.{number}"
            if len(phase.schedule.stages) > 1:
                settings |= {f"{key}.length": 1, f"{key}.fade": min(stage.fade, 1)}
    return settings


def same_weights(first, second):
    one, other = first.weights(), second.weights()
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)


@contextmanager
def interrupted_after(steps):
    """Training in this block must get so far, and is then stopped by Ctrl-C."""
    step, left = Optimizers.step, iter(range(steps))

    def counted(self):
        if next(left, None) is None:
            signal.raise_signal(signal.SIGINT)
        step(self)

    with patch.object(Optimizers, "step", counted), pytest.raises(Interrupted):
        yield


def command(*words):
    return [sys.executable, "-m", "neonate", *map(str, words)]


def run_process(*words):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=200)
