"""A model's scores on evaluation images, as `summary.json` and `evaluate` give them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from neonate.data.evaluation import Evaluation
from neonate.tasks.base import Answer, LabelTask


def score(evaluation: Evaluation, task: LabelTask, answers: Sequence[Answer]) -> dict[str, Any]:
    return {
        "task": task.name,
        **task.scores(evaluation.images.labels, answers),
        "classes": task.names,
        "unfamiliar_images": sum(each.get("familiar") is False for each in answers),
        "eval_images": len(answers),
        **account_of(evaluation),
    }


def account_of(evaluation: Evaluation) -> dict[str, Any]:
    """Where the scored images came from, and what was left out."""
    return {
        "eval_source": evaluation.source,
        "eval_seen": evaluation.seen,
        "eval_seen_left_out": not evaluation.keeps_seen,
        "conflicts": [
            [{"path": item.path, "label": item.label} for item in forms]
            for forms in evaluation.conflicts
        ],
        "unknown_classes": evaluation.unknown_classes,
        "skipped": [asdict(each) for each in evaluation.skipped],
    }
