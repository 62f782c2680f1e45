"""CIFAR-10 with the speedrun recipe, on the best device present."""

from common import arguments, mean_of, scratch, train_command

import neonate
from neonate.recipe.loading import parse_settings

options = arguments(__doc__, seeds=[0, 1, 2], warm=0, set=["data.copies=exact"])
data, settings = options.data / "cifar10", parse_settings(options.set)


def report(name, summaries):
    print(
        f"{name}: {mean_of(summaries, 'accuracy', 2, 100)}% with six views, "
        f"{mean_of(summaries, 'single_view_accuracy', 2, 100)}% with one; "
        f"{mean_of(summaries, 'train_seconds', 2)} s training, "
        f"{mean_of(summaries, 'wall_seconds')} s in all; "
        f"{mean_of(summaries, 'train_flops', 1, 1e-12)} TFLOPs",
        flush=True,
    )


with scratch() as folder:
    runs = []
    for seed in options.seeds:
        words = ["--recipe", "speedrun", "--init", "none", "--seed", seed]
        words += [word for setting in options.set for word in ("--set", setting)]
        runs.append(train_command(data, folder / str(seed), *words))
        report(f"Command, seed {seed}", runs[-1:])
    report("Command, all seeds", runs)

    # In one process, every run after the first finds the GPU's kernels loaded.
    runs = []
    for seed in range(options.warm + 1 if options.warm else 0):
        out = folder / f"warm{seed}"
        run = neonate.train(
            data, recipe="speedrun", seed=seed, out=out, settings=settings, quiet=True
        )
        runs.append(run.summary | {"wall_seconds": run.summary["total_seconds"]})
    if runs:
        report("Python, warm", runs[1:])
