"""The verbs that run many recipes over many seeds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from neonate.api.arguments import Named, PathSource, Settings, either, overrides_from
from neonate.console import duration, say, silenced

if TYPE_CHECKING:
    from neonate.data.sources import Data
    from neonate.studies.arms import Arms
    from neonate.studies.presentation import Comparison


def compare(
    data: Data,
    arms: Arms,
    *,
    seeds: int = 3,
    task: Named | None = None,
    equal: Literal["epochs", "flops"] | None = None,
    probe: bool = False,
    out: PathSource | None = None,
    eval: Data | None = None,
    unlabelled: Any = None,
    unlabeled: Any = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Comparison:
    """Train each arm, such as `"default,init=none"`, on the same seeds, and compare them.

    Arms may also be a mapping from names to such texts, or to mappings of settings.
    """
    from neonate.devices import choose_device
    from neonate.pipeline.inputs import Inputs
    from neonate.runs.places import output_folder
    from neonate.studies.arms import arms_from
    from neonate.studies.compare import Study, run_study

    shared = {"monitor": "full", **overrides_from(settings, data_settings, {"task": task})}
    inputs, parsed = Inputs(data, eval, either(unlabelled, unlabeled)), arms_from(arms, shared)
    with silenced(quiet):
        study = Study(inputs.name, inputs, parsed, seeds, choose_device(device), equal, probe)
        jobs = study.jobs(0)
        return run_study(study, output_folder(out, f"compare-{inputs.name}", inputs.folders), jobs)


def reproduce(
    table: str,
    *,
    data: Data | None = None,
    scale: float = 1.0,
    seeds: int = 5,
    only: Sequence[str] = (),
    out: PathSource | None = None,
    eval: Data | None = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Comparison:
    """Run one of the papers' tables: `table2`, `table3`, `table5`, `table6` or `dpt`."""
    from neonate.devices import choose_device
    from neonate.pipeline.inputs import Inputs
    from neonate.runs.places import output_folder
    from neonate.studies.compare import run_study
    from neonate.studies.papers import expected_seconds, paper_study, usual_data
    from neonate.text import flops

    usual, overrides = usual_data(table), overrides_from(settings, data_settings, {})
    inputs = Inputs(usual if data is None else data, eval)
    with silenced(quiet):
        study = paper_study(table, inputs, scale, seeds, only, overrides, choose_device(device))
        jobs = study.jobs(0)
        cost = seeds * sum(job.flops for job in jobs)
        seconds = expected_seconds(cost, study.device, jobs[0].recipe.precision)
        say(f"Expected cost: {flops(cost)}, roughly {duration(seconds)} here. {study.caveat}")
        return run_study(study, output_folder(out, table, inputs.folders), jobs)
