"""`neonate train FOLDER` with no flags and a cold cache, beside a stock ResNet-18."""

from common import arguments, mean_of, scratch, spread, train_command
from stock_resnet import accuracy_after

options = arguments(
    __doc__, sets=["eurosat", "blood", "imagenette"], seeds=[0, 1, 2], peer_seeds=3, peer_lr=0.003
)
for name in options.sets:
    ours, peers = [], []
    for number, seed in enumerate(options.seeds):
        with scratch() as folder:
            ours.append(run := train_command(options.data / name, folder / "run", "--seed", seed))
            if number < options.peer_seeds:
                seconds = run["train_seconds"]
                peers.append(
                    accuracy_after(seconds, options.data / name, 64, options.peer_lr, seed)
                )
    print(
        f"{name}: {mean_of(ours, 'accuracy', 1, 100)}% {[run['accuracy'] for run in ours]} in "
        f"{mean_of(ours, 'wall_seconds')} s, {mean_of(ours, 'train_seconds')} s of them training; "
        f"ResNet-18: {spread(peers, 1, 100) if peers else 'not run'}%",
        flush=True,
    )
