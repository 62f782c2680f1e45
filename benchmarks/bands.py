"""What the shipped weights are worth on grey images, and on colour among bands of noise."""

import numpy as np
from common import arguments, scratch
from PIL import Image

import neonate

options = arguments(__doc__, set="eurosat", per_class=20, seeds=3, epochs=30)
rng = np.random.default_rng(0)


def with_noise(picture):
    """Two bands of noise come before the colours, and one after."""
    noise = rng.integers(0, 256, (picture.height, picture.width, 3), np.uint8)
    return np.dstack([noise[..., :2], picture, noise[..., 2:]])


for form, convert in {
    "grey": lambda picture: np.array(picture.convert("L")),
    "six bands": with_noise,
}.items():
    with scratch() as folder:
        for path in sorted((options.data / options.set).glob("*/*/*"))[::2]:
            copy = folder.joinpath("data", *path.parts[-3:]).with_suffix(".npy")
            copy.parent.mkdir(parents=True, exist_ok=True)
            np.save(copy, convert(Image.open(path).convert("RGB")))
        arms = {"scratch": {"init": "none"}, "shipped": {"init": "developmental-1"}}
        settings = {"monitor": "off", "epochs": options.epochs}
        study = neonate.compare(
            folder / "data",
            arms,
            seeds=options.seeds,
            equal="flops",
            per_class=options.per_class,
            out=folder / "study",
            settings=settings,
            quiet=True,
        )
        print(
            f"{form}:",
            *(f"{arm.name} {arm.score.shown()};" for arm in study.arms),
            study.difference(1).shown("+"),
            flush=True,
        )
