"""With no flags: accuracy, calibration, and how many images of each kind are called unfamiliar."""

import numpy as np
from common import SETS, arguments, kept_run, mean_of, spread
from PIL import Image

import neonate
from neonate.data.images import spread as evenly
from neonate.data.sources import find_images

options = arguments(__doc__, sets=list(SETS), per_class=[0, 20], seeds=[0, 1, 2], out="runs")
rng = np.random.default_rng(0)
colours = [*([level] * 3 for level in range(0, 256, 15)), *rng.integers(0, 256, (18, 3)).tolist()]
foreign = {
    "blank": [Image.new("RGB", (96, 96), tuple(colour)) for colour in colours],
    "noise": [rng.integers(0, 256, (side, side, 3), np.uint8) for side in [32, 64, 128, 256] * 9],
}
for name in SETS:
    paths = [path for path in find_images(options.data / name) if "train" not in path.parts]
    foreign[name] = [paths[index] for index in evenly(len(paths), 200)]

for count in options.per_class:
    for name in options.sets:
        path, *words = SETS[name]
        words += ["--per-class", count] if count else []
        runs = [
            kept_run(options.data / path, options.out, f"{name}-{count or 'all'}", seed, *words)
            for seed in options.seeds
        ]
        flagged = {"own": [run["unfamiliar_images"] / run["eval_images"] for run in runs]}
        for other in sorted(foreign.keys() - {name}):
            flagged[other] = [
                (neonate.load(run["folder"]).strangeness(foreign[other]) > 1).mean() for run in runs
            ]
        print(
            f"{name}, {count or 'all'}: accuracy {mean_of(runs, 'accuracy', 1, 100)}, "
            f"calibration error {mean_of(runs, 'calibration_error', 3)}; flagged:",
            *(f"{other} {spread(shares, 1, 100)};" for other, shares in flagged.items()),
            flush=True,
        )
