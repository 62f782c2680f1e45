"""Starting a run's folder or, on resuming, checking that the job is still the same."""

from pathlib import Path
from typing import Any

from neonate.errors import InputError, some
from neonate.files import read_csv, read_json, storable, write_sealed, write_text
from neonate.pipeline.image_table import image_rows, write_image_table
from neonate.pipeline.job import Job
from neonate.recipe.loading import as_toml, differences, load_recipe
from neonate.runs import run as files
from neonate.runs.places import contents
from neonate.runs.run import Run

_FREE_TO_CHANGE = ("tensorboard", "compile", "precision")  # On resuming.
_MUST_NOT_CHANGE = {
    "init_hash": "starting weights",
    "edges_hash": "edge images",
    "generated_on": "kind of device that generates the images",
}


def check_output(folder: Path, resume: bool) -> None:
    """Refuse a folder whose files a new run would overwrite or mix with."""
    if not (found := contents(folder)):
        return
    if files.CONFIG not in found or "init_hash" not in read_json(folder / files.CONFIG):
        raise InputError(f"'{folder}' is not empty, and is not a run. Give --out a new folder.")
    if not resume:
        fix = "" if files.SUMMARY in found else ", or add --resume to finish that run"
        raise InputError(f"'{folder}' already holds a run. Give --out a new folder{fix}.")


def open_run(run: Run, job: Job) -> None:
    """Write what is known before training or, on resuming, check that it is still so."""
    if (run / files.IMAGES).is_file():
        if changes := _changes(run, job):
            raise InputError(
                f"Cannot resume '{run}': {'; '.join(changes)}. Undo that, or give a new --out."
            )
        return
    if {files.CHECKPOINT, files.WEIGHTS} & set(contents(run.folder)):
        raise InputError(f"Cannot resume '{run}': it has lost its {files.IMAGES}.")
    write_sealed(run / files.CONFIG, job.config)  # First, as it marks the folder as a run.
    write_text(run / files.RECIPE, as_toml(job.recipe))
    write_image_table(run, job)


def _changes(run: Run, job: Job) -> list[str]:
    settings = differences(load_recipe(run / files.RECIPE), job.recipe)
    changes = [
        f"{key} was {old!r} and is now {new!r}"
        for key, (old, new) in settings.items()
        if key not in _FREE_TO_CHANGE
    ]
    for key, what in _MUST_NOT_CHANGE.items():
        if run.config.get(key) != job.config[key]:
            changes.append(f"the {what} changed")
    before, now = read_csv(run / files.IMAGES), image_rows(job)
    if before and not before[0].keys() >= {"path", "hash", "label", "split"}:
        return [*changes, f"its {files.IMAGES} has lost a column"]
    # By content, so that the data may move to another place or machine.
    if [_content(row) for row in before] != [_content(row) for row in now]:
        changes.append(_data_change(before, now))
    return changes


def _content(row: dict[str, Any]) -> tuple[str, ...]:
    return row["hash"], storable(row["label"]), row["split"]


def _data_change(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str:
    def missing_from(rows: list[dict[str, Any]], others: list[dict[str, Any]]) -> set[str]:
        known = {(row["hash"], storable(row["label"])) for row in others}
        return {row["path"] for row in rows if (row["hash"], storable(row["label"])) not in known}

    gone, new = missing_from(before, now), missing_from(now, before)
    kinds = {"edited": gone & new, "removed": gone - new, "added": new - gone}
    parts = [f"{kind} {some(sorted(paths), 3)}" for kind, paths in kinds.items() if paths]
    return f"the data changed ({'; '.join(parts) or 'its order, copies or split'})"
