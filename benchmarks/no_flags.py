"""`neonate train FOLDER` with no flags and a cold cache, beside a stock ResNet-18."""

from common import arguments, mean_of, scratch, spread, train_command
from stock_resnet import accuracy_after

import neonate

options = arguments(
    __doc__,
    sets=["eurosat", "blood", "imagenette"],
    seeds=[0, 1, 2],
    rates=[0.001, 0.003, 0.01],
    trial_seconds=15,
)
for name in options.sets:
    data, ours, peers, trials = options.data / name, [], [], {}
    for seed in options.seeds:
        with scratch() as folder:
            ours.append(run := train_command(data, folder / "run", "--seed", seed))
            size = neonate.load(folder / "run").spec.width
            # The peer's rate is chosen on a held-out share of the training split.
            trials = trials or {
                lr: accuracy_after(options.trial_seconds, data / "train", size, lr, seed)
                for lr in options.rates
            }
            lr = max(trials, key=trials.get)
            peers.append(accuracy_after(run["train_seconds"], data, size, lr, seed))
    print(
        f"{name}: {mean_of(ours, 'accuracy', 1, 100)}% in {mean_of(ours, 'wall_seconds')} s, "
        f"{mean_of(ours, 'train_seconds')} s of them training; "
        f"ResNet-18 at rate {lr}: {spread(peers, 1, 100)}%",
        flush=True,
    )
