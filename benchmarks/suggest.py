"""Test accuracy over three rounds of labelling what `suggest` picks, and what chance picks."""

import numpy as np
from common import arguments, scratch, spread

import neonate

options = arguments(__doc__, sets=["eurosat"], seeds=[0, 1, 2], start=5, count=40, epochs=30)


def trained(data, paths, seed, out):
    labels = [path.parent.name for path in paths]
    settings = {"monitor": "off"}
    return neonate.train(
        paths,
        labels,
        eval=data / "test",
        epochs=options.epochs,
        seed=seed,
        out=out,
        settings=settings,
        quiet=True,
    )


for name in options.sets:
    data, scores = options.data / name, {"suggest": [], "random": []}
    pool = {str(path): path for path in sorted(data.glob("train/*/*"))}
    for seed in options.seeds:
        rng = np.random.default_rng(seed)
        first = [
            path
            for folder in sorted(data.glob("train/*"))
            for path in rng.choice(sorted(folder.iterdir()), options.start, replace=False)
        ]
        with scratch() as folder:
            start = trained(data, first, seed, folder / "start")
            for arm, rows in scores.items():
                runs, paths = [start], first
                for number in range(3):
                    if arm == "suggest":
                        new = [
                            each.path
                            for each in neonate.suggest(
                                runs[-1], data / "train", count=options.count
                            )
                        ]
                    else:
                        new = rng.choice(
                            [key for key in pool if pool[key] not in paths],
                            options.count,
                            replace=False,
                        )
                    paths = paths + [pool[key] for key in new]
                    runs.append(trained(data, paths, seed, folder / f"{arm}{number}"))
                rows.append([run.accuracy for run in runs])
    scores["difference"] = np.subtract(scores["suggest"], scores["random"])
    for arm, rows in scores.items():
        print(
            f"{name}, {arm}:",
            " | ".join(spread(each, 1, 100) for each in np.transpose(rows)),
            flush=True,
        )
