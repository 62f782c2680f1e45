"""A run's `report.html`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from neonate.data.images import spread
from neonate.data.prepare import Prepared
from neonate.recipe.loading import as_toml
from neonate.recipe.schema import Recipe, settled
from neonate.report.pages import render
from neonate.report.pictures import data_uri, edge_sheet, png, sheet, stage_strips
from neonate.report.plots import learning_curves
from neonate.report.scores import cost_line, score_lines
from neonate.training.loop import Record
from neonate.training.plan import Plan

_MOST_MISTAKES, _LARGEST_MATRIX = 24, 40


def run_page(
    name: str,
    recipe: Recipe,
    plans: Sequence[Plan],
    data: Prepared | None,
    record: Record,
    summary: dict[str, Any],
    probabilities: np.ndarray | None,
) -> str:
    errors = None if data is None or probabilities is None else _errors(data, probabilities)
    return render(
        "run.html",
        title=name,
        description=recipe.description,
        lines=[*score_lines(summary), cost_line(summary)],
        phases=[_phase(plan, record, settled(recipe.size)) for plan in plans],
        edge_maps=data_uri(png(edge_sheet(record.edge_maps))) if record.edge_maps else None,
        errors=errors,
        summary=summary,
        recipe=as_toml(recipe),
    )


def _phase(plan: Plan, record: Record, side: int) -> dict[str, str]:
    phase, pool = plan.phase, plan.pools.evaluation
    rows = [row for row in record.rows if row["phase"] == phase.name]
    stage_epochs = [start * settled(phase.epochs) for start in phase.schedule.starts[:-1]]
    strips = stage_strips(pool.take(spread(len(pool), 9))[0], phase.schedule, side)
    return {
        "name": phase.name,
        "curves": learning_curves(rows, plan.task.metric, stage_epochs),
        "stages": data_uri(png(sheet(strips))),
    }


def _errors(data: Prepared, probabilities: np.ndarray) -> dict[str, Any]:
    images, classes = data.evaluation.images, data.classes
    truth, predicted = images.targets(classes), probabilities.argmax(1)
    pairs = Counter(zip(truth.tolist(), predicted.tolist(), strict=True))
    wrong = np.flatnonzero(truth != predicted)
    worst = wrong[np.argsort(-probabilities[wrong].max(1))][:_MOST_MISTAKES]
    numbers = range(len(classes))
    fits = len(classes) <= _LARGEST_MATRIX
    return {
        "matrix": [[pairs[true, guess] for guess in numbers] for true in numbers] if fits else None,
        "confusions": [
            (classes[true], classes[guess], count)
            for (true, guess), count in pairs.most_common()
            if true != guess
        ][:_LARGEST_MATRIX],
        "mistakes": [
            {
                "picture": data_uri(png(Image.fromarray(pixels))),
                "path": images.items[index].path,
                "label": classes[truth[index]],
                "prediction": classes[predicted[index]],
                "probability": float(probabilities[index].max()),
            }
            for index, pixels in zip(worst, images.read(worst), strict=True)
        ],
    }
