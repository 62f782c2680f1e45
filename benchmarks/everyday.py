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
from neonate import pipeline
from neonate.data.cache import decode_all
from neonate.data.folders import list_folder
from neonate.runs.folder import Run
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
    return DataLoader(
        datasets.ImageFolder(folder, steps), batch_size, num_workers=torch.get_num_threads()
    )


def default_run(data, folder):
    feeding = time_inside((Epoch, "__init__"), (Epoch, "batch"))
    extras = time_inside((Trainer, "_end_epoch"), (Run, "save_checkpoint"), (pipeline, "_finish"))
    with feeding as fed, extras as extra:
        run = neonate.train(data / "blood", out=folder / "run", device="cpu", quiet=True)
    print(f"Data, augmentation and retina: {sum(fed) / run.summary['train_seconds']:.1%} of a step")
    print(
        f"Evaluation, saving and report: {sum(extra) / run.summary['total_seconds']:.1%} of a run"
    )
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
    classifier = neonate.load(run, device="cpu")
    ours = timed(classifier.predict, folder / "many")
    command = wall_seconds(*NEONATE, "predict", run.folder, folder / "many", "--json")
    with torch.no_grad():
        model = neonate.load(run, device="cpu").model
        plain = timed(
            lambda: [model(images) for images, _ in loader(folder / "many", classifier.side, 64)]
        )
    print(
        f"{count} JPEGs a second: {count / ours:.0f} in Python, {count / command:.0f} by command, "
        f"{count / plain:.0f} in a DataLoader loop"
    )


def large_photographs(photos, folder):
    (folder / "large/a").mkdir(parents=True)
    grain = np.random.default_rng(0).integers(0, 16, (3000, 4000, 1), np.uint8)
    for index, path in enumerate(photos[::50]):
        picture = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))).clip(max=239)
        Image.fromarray(picture + grain).save(folder / f"large/a/{index}.jpg", quality=90)
    items = list_folder(folder / "large").items
    first, second = (timed(decode_all, items, 96) for _ in range(2))
    plain = timed(list, loader(folder / "large", 96, 5))
    rates = [len(items) / seconds for seconds in (first, second, plain)]
    print(
        "12-megapixel JPEGs a second: {:.0f} at first, {:.0f} again, {:.0f} by ImageFolder".format(
            *rates
        )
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
        large_photographs(photos, folder)
        generator_share(folder)
