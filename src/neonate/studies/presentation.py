"""A finished study as text, a CSV and a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from neonate.development.schedule import Stage
from neonate.errors import InputError, some, suggest
from neonate.files import write_csv, write_text
from neonate.recipe.loading import load_recipe
from neonate.report.pages import render
from neonate.report.pictures import data_uri, example_sheet, png
from neonate.report.plots import arm_curves, learning_curves
from neonate.runs.run import METRICS, RECIPE, REPORT
from neonate.studies.contrasts import Contrast, contrasts
from neonate.studies.results import COSTS, ArmResult, last_phase
from neonate.studies.statistics import Estimate, paired_difference
from neonate.tasks import task_named
from neonate.text import flops, framed, table

Table = tuple[list[str], list[list[str]]]
_LEGEND = (
    "Shares are in percent, with 95% intervals over seeds; differences are paired by seed, "
    "and verdicts are corrected for the number of arms (Holm). "
    "'To match' is the cost at which a run first had the first arm's final score. The score in "
    "mid-run mostly follows the learning rate: to claim a speed-up, compare complete shorter runs."
)


@dataclass(frozen=True)
class Comparison:
    title: str
    caveat: str
    arms: list[ArmResult]
    settings: dict[str, list[Any]]  # Those in which the arms differ.
    folder: Path

    def __str__(self) -> str:
        tables = [table(*each) for each in self._tables()]
        return "\n\n".join(filter(None, [self.title, self.caveat, *tables, _LEGEND]))

    def _repr_html_(self) -> str:
        return framed(self.folder / REPORT)

    def records(self) -> list[dict[str, Any]]:
        """A row an arm, as in `results.csv`. `pandas.DataFrame` takes these and the next two."""
        return [arm.as_row() | {"note": self.caveat} for arm in self.arms]

    def runs(self) -> list[dict[str, Any]]:
        """A row a run, as in `runs.csv`."""
        return [row for arm in self.arms for row in arm.run_rows()]

    def pairs(self) -> list[dict[str, Any]]:
        """A row for every pair of arms, as in `pairs.csv`, corrected for the number of pairs."""
        return [
            {"arm": arm, "against": other} | each.as_row() for arm, other, each in self._pairs()
        ]

    def difference(self, arm: str | int, against: str | int = 0) -> Estimate:
        """One arm's score less another's, paired by seed. Arms go by name, or by number from 0."""
        scores: dict[str | int, list[float]] = {each.name: each.scores for each in self.arms}
        scores |= dict(enumerate(scores.values()))
        if wrong := [each for each in (arm, against) if each not in scores]:
            raise InputError(
                f"There is no arm {some(wrong)}. {suggest(str(wrong[0]), map(str, scores))}"
            )
        return paired_difference(scores[arm], scores[against])

    def pairs_text(self) -> str:
        return table(*self._pairs_table())

    def save(self) -> None:
        tables = {"results.csv": self.records(), "runs.csv": self.runs(), "pairs.csv": self.pairs()}
        for name, rows in tables.items():
            write_csv(self.folder / name, list(rows[0]) if rows else ["arm", "against"], rows)
        curves = {arm.name: [last_phase(run) for run in arm.runs] for arm in self.arms}
        key = self.arms[0].metric.key
        page = render(
            "study.html",
            title=self.title,
            caveat=self.caveat,
            metric=key.replace("_", " "),
            tables=self._tables(),
            pairs=self._pairs_table(),
            legend=_LEGEND,
            settings=differences_table(list(curves), self.settings),
            by_cost=arm_curves(curves, [(cost, f"eval_{key}") for cost in COSTS]),
            training=arm_curves(curves, [("epoch", f"train_{key}"), ("epoch", "train_loss")]),
            earlier_phases=[each for arm in self.arms for each in _earlier_phases(arm)],
            arms=self.arms,
            folder=self.folder,
        )
        write_text(self.folder / REPORT, page)

    def _pairs(self) -> list[tuple[str, str, Contrast]]:
        pairs = [(later, earlier) for earlier, later in combinations(self.arms, 2)]
        found = contrasts([(arm.runs, other.runs) for arm, other in pairs], self.arms[0].metric)
        return [
            (arm.name, other.name, each) for (arm, other), each in zip(pairs, found, strict=True)
        ]

    def _pairs_table(self) -> Table:
        in_points = self.arms[0].metric.is_share
        return ["arm", "against", "difference", "corrected p", ""], [
            [arm, other, each.difference.shown("+", in_points), f"{each.p_value:.2g}", each.verdict]
            for arm, other, each in self._pairs()
        ]

    def _tables(self) -> list[Table]:
        metric = self.arms[0].metric
        header = ["arm", metric.key, "paper", "difference", "", "whole run", "to match"]
        rows = [
            [
                arm.name,
                arm.score.shown("", metric.is_share),
                "" if arm.published is None else f"{100 * arm.published:.2f}",
                arm.difference.shown("+", metric.is_share) if arm.difference else "",
                arm.verdict,
                _cost_text(arm.cost),
                _match_text(arm),
            ]
            for arm in self.arms
        ]
        used = [column for column in range(len(header)) if any(row[column] for row in rows)]
        tables = [([header[c] for c in used], [[row[c] for c in used] for row in rows])]
        if probes := list(self.arms[0].probes):
            scores = [[name, *(arm.probe(name).shown() for arm in self.arms)] for name in probes]
            tables.append((["probe", *(arm.name for arm in self.arms)], scores))
        return tables


def differences_table(names: Sequence[str], settings: dict[str, list[Any]]) -> Table:
    """A row for each setting of the first arm that varies, and for each departure from it."""
    rows = [
        [name if not position else "", key, _brief(value)]
        for index, name in enumerate(names)
        for position, (key, value) in enumerate(
            (key, values[index])
            for key, values in settings.items()
            if values[index] is not None and (not index or values[index] != values[0])
        )
    ]
    return ["arm", "setting", "value"], rows


def _brief(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        mature = vars(Stage())
        stages = [" ".join(f"{k}={v}" for k, v in each.items() if v != mature[k]) for each in value]
        return " | ".join(stage or "mature" for stage in stages)
    return str(value)


def _earlier_phases(arm: ArmResult) -> list[dict[str, str]]:
    """The first seed's curves in each phase before the last."""
    run, sections = arm.runs[0], []
    rows = run.table(METRICS)
    for phase in load_recipe(run / RECIPE).phases[:-1]:
        task, own = task_named(phase.task), [row for row in rows if row["phase"] == phase.name]
        examples, final = run.examples(task.name), float(own[-1][f"eval_{task.metric.key}"])
        sections.append(
            {
                "title": f"{arm.name}: {phase.name}",
                "score": f"{task.metric.title}: {task.metric.shown(final)}",
                "curves": learning_curves(own, task.metric.key, ()),
                "examples": data_uri(png(example_sheet(examples))) if examples else "",
            }
        )
    return sections


def _cost_text(cost: dict[str, float]) -> str:
    return f"{cost['epoch']:.3g} epochs, {flops(cost['flops'])}, {cost['seconds']:.1f} s"


def _match_text(arm: ArmResult) -> str:
    if not arm.matched:
        return "not reached"
    some_only = f" ({arm.matched} of {len(arm.runs)} seeds)" if arm.matched < len(arm.runs) else ""
    return _cost_text(arm.cost_to_match) + some_only
