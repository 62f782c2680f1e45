"""The verbs that help to see what is wrong with a data set or a model, and what to do next."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from neonate.api.arguments import (
    Named,
    PathSource,
    Settings,
    output_file,
    output_table,
    overrides_from,
    with_labels,
)
from neonate.api.trained import load
from neonate.console import silenced
from neonate.errors import InputError
from neonate.files import replacing, write_csv

if TYPE_CHECKING:
    import numpy as np
    from torch import nn

    from neonate.data.sources import Data
    from neonate.runs.classifier import Prediction
    from neonate.studies.audit_report import Audit
    from neonate.studies.explain import Explanation


class Embedding(NamedTuple):
    features: np.ndarray  # float32, a row for each of `paths`.
    paths: list[str]
    errors: dict[str, str]  # Why each other image could not be read.


def audit(
    data: Data,
    labels: Sequence[Any] | None = None,
    *,
    task: Named | None = None,
    csv: PathSource | None = None,
    out: PathSource | None = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Audit:
    """Find likely wrong labels, conflicts, copies and unreadable files. The data is not changed."""
    from neonate.data.sources import list_data
    from neonate.devices import choose_device
    from neonate.files import check_writable
    from neonate.pipeline.inputs import Inputs, reading_for
    from neonate.recipe.loading import load_recipe
    from neonate.runs.places import output_folder, refuse_inside_data
    from neonate.studies.audit import Finding, examine
    from neonate.studies.audit_report import Audit

    inputs = Inputs(with_labels(data, labels))
    recipe = load_recipe("default", overrides_from(settings, data_settings, {"task": task}))
    columns = [each.name for each in fields(Finding)]
    table = output_table(csv, columns) if csv else None
    with silenced(quiet):
        listing = list_data(inputs.data, recipe.data, reading_for(recipe))
        files = (item.source for item in listing.items if isinstance(item.source, Path))
        folders = sorted({*inputs.folders, *(file.parent for file in files)})
        if table:
            refuse_inside_data(table, folders)  # It would be taken for a table of labels.
        if out:
            check_writable(output_folder(out, "", folders) / "audit.html")
        findings, images, unchecked = examine(listing, recipe, choose_device(device))
    folder = output_folder(out, f"audit-{inputs.name}", folders)
    result = Audit(findings, len(images), folder / "audit.html", unchecked)
    result.save(inputs.name, images)
    if table:
        write_csv(table, columns, result.records())
    return result


def explain(
    run: PathSource,
    *images: Any,
    out: PathSource | None = None,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
) -> list[Explanation]:
    """Draw, over each image, what spoke for the model's answer."""
    from neonate.runs.places import output_folder
    from neonate.studies.explain import explanations

    classifier = load(run, model=model, trust_code=trust_code, device=device)
    folder = output_folder(out, "explain", _folders(images))
    if any(path.is_file() and path.resolve().parent == folder.resolve() for path in _paths(images)):
        raise InputError(f"In '{folder}', heat maps would be taken for images. Give another --out.")
    return list(explanations(classifier, images, folder))


def embed(
    run: PathSource,
    *images: Any,
    out: PathSource | None = None,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
) -> Embedding:
    """The features that the head gets. `out` is a .npy file; the paths go to NAME.paths.csv."""
    import numpy as np

    from neonate.runs.places import refuse_inside_data

    path = output_file(out, ".npy") if out else None
    if path:
        refuse_inside_data(path, _folders(images))  # It would be taken for an image.
        if not output_table(path.with_suffix(".paths.csv"), ["path"]).exists() and path.exists():
            raise InputError(
                f"'{path}' exists, and is not an earlier embedding. Give --out a new name."
            )
    classifier = load(run, model=model, trust_code=trust_code, device=device)
    parts, paths, errors = [], [], dict[str, str]()
    for chunk in classifier.chunks(images):
        named = list(zip(chunk.names, chunk.errors, strict=True))
        paths += [name for name, error in named if not error]
        errors |= {name: error for name, error in named if error}
        if len(chunk.pixels):
            parts.append(classifier.applied(chunk.pixels, classifier.model.features).numpy())
    features = np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
    if path and parts:
        write_csv(path.with_suffix(".paths.csv"), ["path"], ({"path": each} for each in paths))
        with replacing(path) as file:
            np.save(file, features)
    return Embedding(features, paths, errors)


def suggest(
    run: PathSource,
    *paths: PathSource,
    count: int = 50,
    csv: PathSource | None = None,
    with_labelled: bool = False,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
) -> list[Prediction]:
    """The images to label next. `csv` is a table for `train`, with its labels left to fill in.

    `with_labelled` adds the run's own images to the table, so that it holds all the data.
    """
    from neonate.runs.run import Run
    from neonate.studies.suggest import suggestions, write_table

    table = output_file(csv, ".csv") if csv else None
    if table and table.exists():
        raise InputError(f"'{table}' exists, and may hold your labels. Give --csv a new name.")
    if table and any(path.suffix.lower() == ".zip" for path in _paths(paths)):
        raise InputError("A table cannot name the images in a .zip. Unpack it first.")
    classifier = load(run, model=model, trust_code=trust_code, device=device)
    chosen = suggestions(Run.open(run), classifier, list(map(Path, paths)), count)
    if table:
        write_table(table, chosen, classifier.task, Run.open(run) if with_labelled else None)
    return chosen


def _paths(images: Sequence[Any]) -> list[Path]:
    given = (x for each in images for x in (each if isinstance(each, list | tuple) else [each]))
    return [Path(each) for each in given if isinstance(each, str | os.PathLike)]


def _folders(images: Sequence[Any]) -> list[Path]:
    return list(filter(Path.is_dir, _paths(images)))
