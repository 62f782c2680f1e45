"""A run's `report.html`."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from neonate.data.images import Images, spread
from neonate.data.prepare import Prepared
from neonate.recipe.loading import as_toml
from neonate.recipe.settled import SettledRecipe
from neonate.report.pages import render
from neonate.report.pictures import (
    data_uri,
    example_sheet,
    png,
    sheet,
    stage_strips,
    thumbnail,
    with_heat,
)
from neonate.report.plots import learning_curves, scatter, unit_curves
from neonate.report.scores import cost_line, score_lines
from neonate.runs.classifier import Classifier
from neonate.runs.heat import heat_maps
from neonate.spec import Size
from neonate.tasks.base import Answer, LabelTask
from neonate.tasks.exhibits import Curves
from neonate.training.plan import Plan
from neonate.training.record import Record

_MOST_MISTAKES = 24
_EXPLAINED_PIXELS = 2**18  # Heat maps of large images are slow, so only the worst get one.


def run_page(
    name: str,
    recipe: SettledRecipe,
    plans: Sequence[Plan],
    data: Prepared | None,
    record: Record,
    summary: dict[str, Any],
    answers: Sequence[Answer],
    explainer: Classifier | None,
) -> str:
    exhibits, mistakes, task = [], [], plans[-1].task
    if data and isinstance(task, LabelTask):
        exhibits = task.exhibits(data.evaluation.images.labels, answers, summary)
        mistakes = _worst_mistakes(task, data.evaluation.images, answers, explainer)
    return render(
        "run.html",
        title=name,
        description=recipe.description,
        lines=[*score_lines(summary), cost_line(summary)],
        phases=[_phase(plan, record, recipe.input_size) for plan in plans if plan.steps],
        examples={key: data_uri(png(example_sheet(rows))) for key, rows in record.examples.items()},
        exhibits=exhibits,
        draw=lambda each: unit_curves(each) if isinstance(each, Curves) else scatter(each),
        mistakes=mistakes,
        summary=summary,
        recipe=as_toml(recipe),
    )


def _phase(plan: Plan, record: Record, size: Size) -> dict[str, str]:
    phase, pool = plan.phase, plan.pools.evaluation
    rows = [row for row in record.rows if row["phase"] == phase.name]
    stage_epochs = [start * phase.epochs for start in phase.schedule.starts[:-1]]
    strips = stage_strips(pool.take(spread(len(pool), 9))[0], phase, size)
    return {
        "name": phase.name,
        "curves": learning_curves(rows, plan.task.metric.key, stage_epochs),
        "stages": data_uri(png(sheet(strips))),
    }


def _worst_mistakes(
    task: LabelTask, images: Images, answers: Sequence[Answer], explainer: Classifier | None
) -> list[dict[str, Any]]:
    wrongness = np.array(list(map(task.wrongness, images.labels, answers, strict=True)))
    worst = np.argsort(-wrongness, kind="stable")[: min(_MOST_MISTAKES, (wrongness > 0).sum())]
    pictures, heats = images.read(worst), []
    if explainer and len(worst):
        explained = pictures[: max(4, _EXPLAINED_PIXELS // explainer.spec.size.area)]
        heats = list(map(with_heat, explained, heat_maps(explainer, explained), strict=True))
    return [
        {
            "picture": data_uri(png(thumbnail(pixels))),
            "heat": "" if heat is None else data_uri(png(thumbnail(heat))),
            "path": images.items[index].path,
            "label": images.items[index].label or "nothing",
            "prediction": task.as_label(answers[index]) or "nothing",
            "probability": answers[index].get("probability"),
        }
        for index, pixels, heat in zip_longest(map(int, worst), pictures, heats)
    ]
