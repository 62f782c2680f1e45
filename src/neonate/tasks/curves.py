"""The report's curves for answers that come with a probability."""

from collections.abc import Sequence

import numpy as np

from neonate.tasks.base import Answer
from neonate.tasks.calibration import Reliability
from neonate.tasks.exhibits import Curve, Curves


def reliability_curve(probabilities: np.ndarray, came_true: np.ndarray) -> Curve:
    claimed, observed, counts = Reliability.of(probabilities, came_true)
    return Curve(("probability given", "share that was so"), claimed, observed, True, counts)


def trust_curves(probabilities: np.ndarray, is_right: np.ndarray) -> Curves:
    answered = np.arange(1, len(is_right) + 1)
    accuracy = is_right[np.argsort(-probabilities, kind="stable")].cumsum() / answered
    selective = Curve(
        ("share answered, surest first", "accuracy"), answered / len(answered), accuracy
    )
    note = "On the diagonal, a probability means what it says. Larger points stand for more images."
    return Curves(
        "How far to trust it", [reliability_curve(probabilities, is_right), selective], note
    )


def two_class_curves(positive: str, labels: Sequence[str], answers: Sequence[Answer]) -> Curves:
    from sklearn import metrics

    truth = [label == positive for label in labels]
    shares = [abs((each["label"] != positive) - each["probability"]) for each in answers]
    precision, recall, _ = metrics.precision_recall_curve(truth, shares)
    false_rate, true_rate, _ = metrics.roc_curve(truth, shares)
    curves = [
        Curve(
            ("false positive rate", "true positive rate"),
            false_rate,
            true_rate,
            True,
        ),
        Curve(("recall", "precision"), recall, precision),
    ]
    area, average = (
        metrics.roc_auc_score(truth, shares),
        metrics.average_precision_score(truth, shares),
    )
    note = (
        f"For finding '{positive}'. Area under the ROC {area:.3f}; average precision {average:.3f}."
    )
    return Curves("ROC and precision-recall", curves, note)
