"""A classifier's scores on evaluation images, as `summary.json` and `evaluate` give them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from neonate.data.prepare import Evaluation


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a proportion."""
    z = 1.959964
    centre = (right + z**2 / 2) / (total + z**2)
    half = z * (right * (total - right) / total + z**2 / 4) ** 0.5 / (total + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def score(evaluation: Evaluation, classes: list[str], predicted: np.ndarray) -> dict[str, Any]:
    truth = evaluation.images.targets(classes)
    images = np.bincount(truth, minlength=len(classes)).tolist()
    guesses = np.bincount(predicted, minlength=len(classes)).tolist()
    right = np.bincount(truth[truth == predicted], minlength=len(classes)).tolist()
    per_class = {
        name: {
            "images": images[index],
            "recall": right[index] / images[index] if images[index] else None,
            "precision": right[index] / guesses[index] if guesses[index] else None,
        }
        for index, name in enumerate(classes)
    }
    recalls = {name: each["recall"] for name, each in per_class.items() if each["images"]}
    return {
        "accuracy": sum(right) / len(truth),
        "accuracy_interval": wilson_interval(sum(right), len(truth)),
        "balanced_accuracy": sum(recalls.values()) / len(recalls),
        "largest_class_accuracy": max(images) / len(truth),
        "weakest_class": min(recalls, key=recalls.__getitem__),
        "per_class": per_class,
        "classes": classes,
        "eval_images": len(truth),
        "eval_source": evaluation.source,
        "eval_seen": len(evaluation.seen),
        "eval_seen_left_out": not evaluation.keeps_seen,
        "unknown_classes": evaluation.unknown_classes,
        "skipped": [asdict(each) for each in evaluation.skipped],
    }
