"""A finished study: as numbers, a table, a CSV and a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from neonate.development.schedule import Stage
from neonate.files import read_csv, write_csv, write_text
from neonate.report.formats import flops, table
from neonate.report.pages import render
from neonate.report.pictures import data_uri, edge_sheet, png
from neonate.report.plots import arm_curves, learning_curves
from neonate.runs.folder import EDGE_MAPS, METRICS, REPORT, Run
from neonate.studies.arms import Arm
from neonate.studies.statistics import Estimate, paired_difference, verdict

Table = tuple[list[str], list[list[str]]]
_COSTS = ("epoch", "flops", "seconds")
_LEGEND = (
    "Accuracies are in percent, with 95% intervals over seeds; differences are paired by seed. "
    "'To match' is the cost at which a run first had the first arm's final accuracy. Accuracy in "
    "mid-run mostly follows the learning rate: to claim a speed-up, compare complete shorter runs."
)


@dataclass(frozen=True)
class ArmResult:
    name: str
    runs: list[Run]
    accuracy: Estimate
    difference: Estimate | None  # From the first arm.
    verdict: str
    cost: dict[str, float]  # Mean epochs, FLOPs and seconds of a whole run.
    matched: int  # How many seeds reached the first arm's final accuracy...
    cost_to_match: dict[str, float]  # ...and what that took them, on average.
    probes: dict[str, float]
    published: float | None

    def as_row(self) -> dict[str, Any]:
        return {
            "arm": self.name,
            "seeds": len(self.runs),
            "accuracy": self.accuracy.mean,
            "accuracy_margin": self.accuracy.margin,
            "difference": self.difference and self.difference.mean,
            "difference_margin": self.difference and self.difference.margin,
            "verdict": self.verdict,
            "paper": self.published,
            **{f"train_{_plural(name)}": self.cost[name] for name in _COSTS},
            "seeds_matching": self.matched,
            **{f"{_plural(name)}_to_match": self.cost_to_match.get(name) for name in _COSTS},
            **self.probes,
            "accuracies": " ".join(f"{run.accuracy:.4f}" for run in self.runs),
        }


@dataclass(frozen=True)
class Comparison:
    title: str
    caveat: str
    arms: list[ArmResult]
    settings: dict[str, list[Any]]  # Those in which the arms differ.
    folder: Path

    @classmethod
    def of(
        cls,
        title: str,
        caveat: str,
        arms: Sequence[Arm],
        runs: Sequence[list[Run]],
        probes: Sequence[list[dict[str, float]]],
        settings: dict[str, list[Any]],
        folder: Path,
    ) -> "Comparison":
        results = [_arm_result(*each, runs[0]) for each in zip(arms, runs, probes, strict=True)]
        return cls(title, caveat, results, settings, folder)

    def __str__(self) -> str:
        tables = [table(*each) for each in self._tables()]
        return "\n\n".join(filter(None, [self.title, self.caveat, *tables, _LEGEND]))

    def save(self) -> None:
        rows = [arm.as_row() | {"note": self.caveat} for arm in self.arms]
        write_csv(self.folder / "results.csv", list(rows[0]), rows)
        curves = {arm.name: [_last_phase(run) for run in arm.runs] for arm in self.arms}
        page = render(
            "study.html",
            title=self.title,
            caveat=self.caveat,
            tables=self._tables(),
            legend=_LEGEND,
            settings=differences_table(list(curves), self.settings),
            by_cost=arm_curves(curves, [(cost, "eval_accuracy") for cost in _COSTS]),
            training=arm_curves(curves, [("epoch", "train_accuracy"), ("epoch", "train_loss")]),
            earlier_phases=[each for arm in self.arms for each in _earlier_phases(arm)],
            arms=self.arms,
            folder=self.folder,
        )
        write_text(self.folder / REPORT, page)

    def _tables(self) -> list[Table]:
        header = ["arm", "accuracy", "paper", "difference", "", "whole run", "to match"]
        rows = [
            [
                arm.name,
                arm.accuracy.in_points(),
                "" if arm.published is None else f"{100 * arm.published:.2f}",
                arm.difference.in_points("+") if arm.difference else "",
                arm.verdict,
                _cost_text(arm.cost),
                _match_text(arm),
            ]
            for arm in self.arms
        ]
        used = [column for column in range(len(header)) if any(row[column] for row in rows)]
        tables = [([header[c] for c in used], [[row[c] for c in used] for row in rows])]
        if probes := list(self.arms[0].probes):
            scores = [
                [name, *(f"{100 * arm.probes[name]:.1f}" for arm in self.arms)] for name in probes
            ]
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


def _arm_result(
    arm: Arm, runs: list[Run], probes: list[dict[str, float]], first: list[Run]
) -> ArmResult:
    accuracies, targets = [run.accuracy for run in runs], [run.accuracy for run in first]
    difference = None if runs is first else paired_difference(accuracies, targets)
    curves = [_last_phase(run) for run in runs]
    reaching = [
        [row for row in rows if float(row["eval_accuracy"] or 0) >= target - 1e-7][:1]
        for rows, target in zip(curves, targets, strict=True)
    ]
    matches = [row for rows in reaching for row in rows]
    return ArmResult(
        arm.name,
        runs,
        Estimate.of(accuracies),
        difference,
        verdict(difference, 1 / runs[0].summary["eval_images"]) if difference else "",
        _mean_cost([rows[-1] for rows in curves]),
        len(matches),
        _mean_cost(matches) if matches else {},
        {name: fmean(each[name] for each in probes) for name in (probes[0] if probes else ())},
        arm.published,
    )


def _last_phase(run: Run) -> list[dict[str, str]]:
    rows = read_csv(run / METRICS)
    return [row for row in rows if row["phase"] == rows[-1]["phase"]]


def _earlier_phases(arm: ArmResult) -> list[dict[str, str]]:
    """The first seed's curves in each phase of pre-training."""
    run = arm.runs[0]
    rows = read_csv(run / METRICS)
    sections = []
    for phase in list(dict.fromkeys(row["phase"] for row in rows))[:-1]:
        own = [row for row in rows if row["phase"] == phase]
        metric = "f_score" if own[-1].get("eval_f_score") else "accuracy"
        maps = png(edge_sheet(run.weights(EDGE_MAPS))) if metric == "f_score" else b""
        final = float(own[-1][f"eval_{metric}"])
        sections.append(
            {
                "title": f"{arm.name}: {phase}",
                "score": f"Final {metric.replace('_', '-')}: {final:.3f}",
                "curves": learning_curves(own, metric, ()),
                "maps": data_uri(maps) if maps else "",
            }
        )
    return sections


def _mean_cost(rows: Sequence[dict[str, str]]) -> dict[str, float]:
    return {name: fmean(float(row[name]) for row in rows) for name in _COSTS}


def _plural(cost: str) -> str:
    return "epochs" if cost == "epoch" else cost


def _cost_text(cost: dict[str, float]) -> str:
    return f"{cost['epoch']:.3g} epochs, {flops(cost['flops'])}, {cost['seconds']:.1f} s"


def _match_text(arm: ArmResult) -> str:
    if not arm.matched:
        return "not reached"
    some_only = f" ({arm.matched} of {len(arm.runs)} seeds)" if arm.matched < len(arm.runs) else ""
    return _cost_text(arm.cost_to_match) + some_only
