"""The verbs that make a run, and those that show what one would do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from neonate.api.arguments import (
    Named,
    PathSource,
    Settings,
    either,
    output_file,
    overrides_from,
    with_labels,
)
from neonate.console import silenced
from neonate.errors import InputError

if TYPE_CHECKING:
    from torch import nn

    from neonate.data.sources import Data
    from neonate.pipeline.inputs import Inputs
    from neonate.recipe.loading import RecipeSource
    from neonate.recipe.schema import Recipe
    from neonate.runs.run import Run


def train(
    data: Data,
    labels: Sequence[Any] | None = None,
    *,
    recipe: RecipeSource | None = None,
    model: Named | nn.Module | None = None,
    init: PathSource | None = None,
    epochs: float | None = None,
    size: int | str | None = None,
    task: Named | None = None,
    folds: int | None = None,
    seed: int | None = None,
    out: PathSource | None = None,
    resume: bool = False,
    eval: Data | None = None,
    unlabelled: Any = None,
    unlabeled: Any = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Run:
    """Train on a folder, a .zip, a table, a named set, a data set, or images with `labels`.

    `unlabelled` is what `predict` takes, or "rest" for the images that `per_class` leaves out.
    """
    started = perf_counter()
    from torch import nn

    from neonate.pipeline.inputs import Inputs

    name, module = (None, model) if isinstance(model, nn.Module) else (model, None)
    given = {"model": name, "init": init, "epochs": epochs, "size": size, "seed": seed}
    given |= {"task": task, "data.folds": folds}
    overrides = overrides_from(settings, data_settings, given)
    inputs = Inputs(with_labels(data, labels), eval, either(unlabelled, unlabeled))
    return _run(inputs, recipe, overrides, module, out, resume, device, quiet, started)


def pretrain(
    *,
    recipe: RecipeSource | None = None,
    model: Named | None = None,
    data: PathSource | None = None,
    seed: int | None = None,
    out: PathSource | None = None,
    resume: bool = False,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
) -> Run:
    """Make starting weights from generated images. `data` has edge maps, in BIPED's layout."""
    overrides = overrides_from(settings, {"edges": data}, {"model": model, "seed": seed})
    return _run(None, recipe, overrides, None, out, resume, device, quiet, perf_counter())


def preview(
    data: Data | None = None,
    *,
    recipe: RecipeSource | None = None,
    out: PathSource | None = None,
    task: Named | None = None,
    settings: Settings = None,
    **data_settings: Any,
) -> Path:
    """Draw what the network would see at each stage. Without data, draw pre-training's images."""
    from neonate.files import write_bytes
    from neonate.pipeline.inputs import Inputs
    from neonate.recipe.loading import load_recipe
    from neonate.report.pictures import png
    from neonate.runs.places import output_folder, refuse_inside_data
    from neonate.studies.preview import items_to_preview, preview_sheet

    path = None if out is None else output_file(out, ".png")
    source = recipe or ("pretrain" if data is None else "default")
    loaded = load_recipe(source, overrides_from(settings, data_settings, {"task": task}))
    items = items_to_preview(data, loaded)
    folders = Inputs(data).folders
    if path is None:
        picture = preview_sheet(items, loaded)
        path = output_folder(None, "preview", folders) / "preview.png"
    else:
        refuse_inside_data(path, folders)
        if path.exists() and any(Path(item.path).resolve() == path.resolve() for item in items):
            raise InputError(f"'{path}' is one of the images. Write somewhere else.")
        picture = preview_sheet(items, loaded)
    write_bytes(path, png(picture))
    return path


def recipes(name: PathSource | None = None) -> dict[str, str] | str:
    """Each built-in recipe's description; or, given a name, that recipe's TOML."""
    from neonate.recipe.loading import builtin_names, find, load_recipe

    if name is None:
        return {each: load_recipe(each).description for each in builtin_names()}
    load_recipe(name)
    return find(name).read_text(encoding="utf-8-sig")


def _run(
    inputs: Inputs | None,
    source: RecipeSource | None,
    overrides: Mapping[str, Any],
    module: nn.Module | None,
    out: PathSource | None,
    resume: bool,
    device: str | None,
    quiet: bool,
    started: float,
) -> Run:
    from neonate.devices import choose_device
    from neonate.pipeline.folds import plan_with_folds
    from neonate.pipeline.opening import check_output
    from neonate.pipeline.running import run_job
    from neonate.pipeline.settling import pretraining_part
    from neonate.recipe.loading import load_recipe
    from neonate.runs.places import latest_unfinished, output_folder
    from neonate.runs.run import FOLDS, RECIPE
    from neonate.training.ranks import Ranks

    chosen = choose_device(device)
    ranks, folders = Ranks.join(chosen), inputs.folders if inputs else []

    def recipe_and_folder() -> tuple[Recipe, dict[int, Recipe], Path | None]:
        path, written = out, source
        if resume and path is None:
            path = latest_unfinished(inputs.name if inputs else "pretrain", folders)
        if path is not None:
            path = output_folder(path, "", folders)
            check_output(path, resume)
            # Settings numbered for the default recipe's stages would not fit those that were kept.
            renumbered = any("stages." in key for key in overrides)
            if resume and (path / RECIPE).is_file() and not renumbered:
                written = written or path / RECIPE
        is_saved = isinstance(written, str | PathLike) and Path(written).name == RECIPE
        # A saved run's own settings were chosen with every image, which no fold may be.
        beside = Path(str(written)).parent.glob(f"{FOLDS}/*/{RECIPE}") if is_saved else ()
        folds = {int(each.parent.name): load_recipe(each, overrides) for each in beside}
        return load_recipe(written or ("default" if inputs else "pretrain"), overrides), folds, path

    recipe, folds, out = ranks.from_leader(recipe_and_folder)
    with silenced(quiet or not ranks.leads):
        recipe = recipe if inputs else pretraining_part(recipe)
        job = plan_with_folds(recipe, inputs, chosen, module, folds.get)
        folders = inputs.folders if inputs else []
        folder = ranks.from_leader(lambda: output_folder(out, job.name, folders))
        return run_job(job, folder, resume, started)
