"""With a share of the labels swapped: how many of that many first suspects are the swapped ones.

If cleanlab is installed, it is given the same out-of-fold probabilities.
"""

from importlib.util import find_spec
from time import perf_counter
from unittest.mock import patch

import numpy as np
from common import arguments, scratch, spread

import neonate
from neonate.runs.classifier import Classifier

options = arguments(__doc__, sets=["eurosat", "blood"], seeds=[0, 1, 2], share=0.05)
probabilities, outputs_for = {}, Classifier.outputs_for


def noted(classifier, images):
    outputs = outputs_for(classifier, images)
    rows = classifier.task.results(outputs)["probabilities"].numpy()
    probabilities.update(zip((item.path for item in images.items), rows, strict=True))
    return outputs


def cleanlabs_suspects(paths, labels):
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    shares = np.array([probabilities[path] for path in paths])
    issues = find_label_issues(labels, shares, return_indices_ranked_by="self_confidence", n_jobs=1)
    return {
        "cleanlab's issues": paths[issues],
        "cleanlab's scores": paths[get_label_quality_scores(labels, shares).argsort()],
    }


for name in options.sets:
    files = sorted((options.data / name).glob("train/*/*"))
    paths = np.array(list(map(str, files)))
    classes, true = np.unique([file.parent.name for file in files], return_inverse=True)
    found, seconds = {}, []
    for seed in options.seeds:
        rng, labels = np.random.default_rng(seed), true.copy()
        swapped = rng.choice(len(true), round(options.share * len(true)), replace=False)
        labels[swapped] = (true[swapped] + rng.integers(1, len(classes), len(swapped))) % len(
            classes
        )
        with scratch() as folder, patch.object(Classifier, "outputs_for", noted):
            started = perf_counter()
            audit = neonate.audit(
                files, classes[labels], out=folder / "audit", settings={"seed": seed}, quiet=True
            )
            seconds.append(perf_counter() - started)
        rankings = {"neonate": [each.path for each in audit if each.kind == "suspect"]}
        rankings |= cleanlabs_suspects(paths, labels) if find_spec("cleanlab") else {}
        for who, ranking in rankings.items():
            hits = set(ranking[: len(swapped)]) & set(paths[swapped])
            found.setdefault(who, []).append(len(hits) / len(swapped))
    print(
        f"{name}:",
        *(f"{who} {spread(each, 1, 100)}%;" for who, each in found.items()),
        f"{spread(seconds, 0)} s",
        flush=True,
    )
