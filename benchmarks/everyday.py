"""Start-up, prediction and decoding beside plain PyTorch, and where a run's time goes."""

import sys
from contextlib import contextmanager
from itertools import cycle, islice
from statistics import median
from unittest.mock import patch

import numpy as np
import torch
from common import NEONATE, arguments, scratch, timed, wall_seconds
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

import neonate
from neonate.data.decoded_sets import decode_all
from neonate.data.sources import list_data
from neonate.devices import autocast, has_bf16
from neonate.pipeline import running
from neonate.recipe.schema import DataSettings
from neonate.runs.run import Run
from neonate.spec import ImageSpec
from neonate.synthetic.generator import Generator
from neonate.training.feed import Epoch
from neonate.training.loop import Trainer


@contextmanager
def time_inside(*functions):
    """Yield a list that gets the seconds of each call of these (owner, name) functions."""
    seconds = []

    def timing(original):
        def wrapper(*args, **kwargs):
            results = []
            seconds.append(timed(lambda: results.append(original(*args, **kwargs))))
            return results[0]

        return wrapper

    patches = [patch.object(owner, name, timing(getattr(owner, name))) for owner, name in functions]
    for each in patches:
        each.start()
    yield seconds
    for each in patches:
        each.stop()


def loader(folder, side, batch_size):
    steps = transforms.Compose([transforms.Resize((side, side)), transforms.ToTensor()])
    images, workers = datasets.ImageFolder(folder, steps), torch.get_num_threads()
    # Forked workers need not import torch again.
    return DataLoader(images, batch_size, num_workers=workers, multiprocessing_context="fork")


def default_run(data, folder):
    feeding = time_inside((Epoch, "__init__"), (Epoch, "batch"))
    extras = time_inside((Trainer, "_end_epoch"), (Run, "save_checkpoint"), (running, "finish"))
    with feeding as fed, extras as extra:
        run = neonate.train(data / "blood", out=folder / "run", device="cpu", quiet=True)
    print(f"Data, augmentation and retina: {sum(fed) / run.summary['train_seconds']:.1%} of a step")
    print(
        f"Evaluation, saving and report: {sum(extra) / run.summary['total_seconds']:.1%} of a run"
    )
    print(f"That run: {run.accuracy:.1%} in {run.summary['total_seconds']:.0f} s")
    return run


def start_up(run, image):
    commands = {
        "import torch": [sys.executable, "-c", "import torch"],
        "predict on one image": [*NEONATE, "predict", run.folder, image],
        "--help": [*NEONATE, "--help"],
    }
    for name, words in commands.items():
        print(f"{name}: {median(wall_seconds(*words) for _ in range(7)):.2f} s")


def many_predictions(run, photos, folder, count):
    (folder / "many/a").mkdir(parents=True)
    for index, path in enumerate(islice(cycle(photos), count)):
        (folder / f"many/a/{index}.jpg").write_bytes(path.read_bytes())
    many, classifier = folder / "many", neonate.load(run, device="cpu")

    def plain(precision):
        with torch.no_grad(), autocast(classifier.device, precision):
            for images, _ in loader(many, classifier.spec.width, 64):
                classifier.model(images)

    ways = {
        "in Python": lambda: classifier.predict(many),
        "in a DataLoader loop": lambda: plain("fp32"),
        "by command": lambda: wall_seconds(*NEONATE, "predict", run.folder, many, "--json"),
        "with exact=True": lambda: neonate.predict(run, many, device="cpu", exact=True),
    }
    if has_bf16(classifier.device):
        ways["in the loop with bf16, unchecked"] = lambda: plain("bf16")
    for name, way in ways.items():
        print(f"{count} JPEGs {name}: {count / timed(way):.0f} a second", flush=True)


def large_photographs(photos, folder, grain):
    """Grain sets the files' size, and with it the work that no decoder can skip."""
    folder = folder / f"grain{grain}"
    (folder / "a").mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, grain, (3000, 4000, 1), np.uint8)
    for index, path in enumerate(photos[::50]):
        picture = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))).clip(max=239)
        Image.fromarray(picture + noise).save(folder / f"a/{index}.jpg", quality=90)
    items = list_data(folder, DataSettings()).items
    megabytes = median(item.source.stat().st_size for item in items) / 1e6
    first, second = (len(items) / timed(decode_all, items, ImageSpec(3, 96, 96)) for _ in range(2))
    plain = len(items) / timed(list, loader(folder, 96, 5))
    print(
        f"12-megapixel JPEGs of {megabytes:.1f} MB a second: "
        f"{first:.0f} at first, {second:.0f} again, {plain:.0f} by ImageFolder"
    )


def generator_share(folder):
    with time_inside((Generator, "draw")) as drawn:
        settings = {"world.images": 2048, "epochs": 4, "monitor": "off"}
        run = neonate.pretrain(
            out=folder / "pretrained", device="cpu", settings=settings, quiet=True
        )
    # The last call draws the evaluation images.
    print(f"The generator: {sum(drawn[:-1]) / run.summary['train_seconds']:.1%} of pre-training")


if __name__ == "__main__":
    options = arguments(__doc__, jpegs=10_000)
    photos = sorted(options.data.glob("imagenette/train/*/*"))
    with scratch() as folder:
        run = default_run(options.data, folder)
        start_up(run, photos[0])
        many_predictions(run, photos, folder, options.jpegs)
        for grain in (6, 16):
            large_photographs(photos, folder, grain)
        generator_share(folder)
