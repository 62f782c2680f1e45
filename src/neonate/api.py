"""The verbs. Each imports what it needs, so that a quick one starts quickly.

`settings` maps dotted recipe settings to values, as `--set` does. Any other keyword of a verb that
reads data is one of the data settings: `per_class`, `classes`, `label_pattern`, `group_pattern`,
`label_column` or `group_column`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

from neonate.console import duration, say, silenced
from neonate.errors import InputError

if TYPE_CHECKING:
    from torch import nn

    from neonate.data.prepare import Evaluation
    from neonate.data.sources import Data
    from neonate.job import Inputs
    from neonate.recipe.loading import RecipeSource
    from neonate.runs.classifier import Classifier, Prediction
    from neonate.runs.folder import Run
    from neonate.studies.results import Comparison

PathSource = str | PathLike[str]
Settings = Mapping[str, Any] | None


def train(
    data: Data,
    *,
    recipe: RecipeSource | None = None,
    model: str | nn.Module | None = None,
    init: PathSource | None = None,
    epochs: float | None = None,
    size: int | None = None,
    seed: int | None = None,
    out: PathSource | None = None,
    resume: bool = False,
    eval: Data | None = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Run:
    """Train a classifier on a folder, a table, a named set or a `Dataset`."""
    started = perf_counter()
    from neonate.job import Inputs

    name, module = (model, None) if model is None or isinstance(model, str) else (None, model)
    given = {"model": name, "init": init, "epochs": epochs, "size": size, "seed": seed}
    overrides = _overrides(settings, data_settings, given)
    return _run(Inputs(data, eval), recipe, overrides, module, out, resume, device, quiet, started)


def pretrain(
    *,
    recipe: RecipeSource | None = None,
    model: str | None = None,
    data: PathSource | None = None,
    seed: int | None = None,
    out: PathSource | None = None,
    resume: bool = False,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
) -> Run:
    """Make starting weights from generated images. `data` has edge maps, in BIPED's layout."""
    overrides = _overrides(settings, {"edges": data}, {"model": model, "seed": seed})
    return _run(None, recipe, overrides, None, out, resume, device, quiet, perf_counter())


def load(
    run: PathSource,
    *,
    model: nn.Module | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Classifier:
    """A run's classifier. A run of your own module needs a fresh one as `model`.

    `exact` keeps large jobs in fp32, where all but their close calls might run in bf16.
    """
    from neonate.devices import choose_device
    from neonate.runs.classifier import Classifier
    from neonate.runs.folder import Run

    classifier = Classifier.load(Run.open(run), choose_device(device), model)
    classifier.exact = exact
    return classifier


def predict(
    run: PathSource,
    *images: Any,
    model: nn.Module | None = None,
    device: str | None = None,
    exact: bool = False,
) -> list[Prediction]:
    """Label files, folders, PIL images, arrays or tensors."""
    return load(run, model=model, device=device, exact=exact).predict(images)


def evaluate(
    run: PathSource,
    data: Data,
    *,
    model: nn.Module | None = None,
    device: str | None = None,
    **data_settings: Any,
) -> dict[str, Any]:
    """Score a run on the evaluation split of `data`, or on all of it that was not trained on."""
    from neonate.runs.scores import score

    classifier = load(run, model=model, device=device)
    evaluation = _evaluation(run, classifier, data, data_settings)
    return score(evaluation, classifier.classes, classifier.on_decoded(evaluation.images).argmax(1))


def probe(
    run: PathSource,
    data: Data,
    *,
    out: PathSource | None = None,
    model: nn.Module | None = None,
    device: str | None = None,
    **data_settings: Any,
) -> dict[str, Any]:
    """Accuracy under corruptions and attacks. Pictures go to `out`, or to `probe` in the run."""
    from neonate.job import Inputs
    from neonate.runs.folder import Run, refuse_inside_data
    from neonate.studies.probes import MOST_IMAGES, robustness, save_pictures

    classifier, opened = load(run, model=model, device=device), Run.open(run)
    folder = Path(out) if out else opened / "probe"
    refuse_inside_data(folder, Inputs(data).folders)
    evaluation = _evaluation(run, classifier, data, data_settings)
    return {
        "accuracy": robustness(classifier, evaluation.images),
        "eval_images": min(len(evaluation.images), MOST_IMAGES),
        "eval_seen": len(evaluation.seen),
        "eval_seen_left_out": not evaluation.keeps_seen,
        "unknown_classes": evaluation.unknown_classes,
        "pictures": list(map(str, save_pictures(opened, classifier, evaluation.images, folder))),
    }


def export(run: PathSource, onnx: PathSource, *, model: nn.Module | None = None) -> Path:
    """Write the run's classifier as one ONNX file."""
    from neonate.runs.export import export_onnx

    path = output_file(onnx, ".onnx")
    export_onnx(load(run, model=model, device="cpu"), path)
    return path


def compare(
    data: Data,
    arms: Sequence[str],
    *,
    seeds: int = 3,
    equal: Literal["epochs", "flops"] | None = None,
    probe: bool = False,
    out: PathSource | None = None,
    eval: Data | None = None,
    device: str | None = None,
    settings: Settings = None,
    quiet: bool = False,
    **data_settings: Any,
) -> Comparison:
    """Train each arm, such as `"default,init=none"`, on the same seeds, and compare them."""
    from neonate.devices import choose_device
    from neonate.job import Inputs
    from neonate.runs.folder import output_folder
    from neonate.studies.arms import Arm, parse_arm
    from neonate.studies.compare import Study, run_study

    if isinstance(arms, str) or not arms:
        raise InputError("Give a list of arms, such as --arm default --arm default,init=none.")
    shared = {"monitor": "full", **_overrides(settings, data_settings, {})}
    inputs, parsed = Inputs(data, eval), [Arm(text, parse_arm(text, shared)) for text in arms]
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
    from neonate.job import Inputs
    from neonate.report.formats import flops
    from neonate.runs.folder import output_folder
    from neonate.studies.compare import run_study
    from neonate.studies.papers import expected_seconds, paper_study, usual_data

    usual, overrides = usual_data(table), _overrides(settings, data_settings, {})
    inputs = Inputs(usual if data is None else data, eval)
    with silenced(quiet):
        study = paper_study(table, inputs, scale, seeds, only, overrides, choose_device(device))
        jobs = study.jobs(0)
        cost = seeds * sum(job.flops for job in jobs)
        seconds = expected_seconds(cost, study.device, jobs[0].recipe.precision)
        say(f"Expected cost: {flops(cost)}, roughly {duration(seconds)} here. {study.caveat}")
        return run_study(study, output_folder(out, table, inputs.folders), jobs)


def preview(
    data: Data | None = None,
    *,
    recipe: RecipeSource | None = None,
    out: PathSource | None = None,
    settings: Settings = None,
    **data_settings: Any,
) -> Path:
    """Draw what the network would see at each stage. Without data, draw pre-training's images."""
    from neonate.files import write_bytes
    from neonate.job import Inputs
    from neonate.recipe.loading import load_recipe
    from neonate.report.pictures import png
    from neonate.runs.folder import output_folder, refuse_inside_data
    from neonate.studies.preview import preview_sheet

    folders = Inputs(data).folders
    if out is not None:
        refuse_inside_data(out := output_file(out, ".png"), folders)
        if isinstance(data, str | PathLike) and out.resolve() == Path(data).resolve():
            raise InputError(f"'{out}' is the image to preview. Write somewhere else.")
    source = recipe or ("pretrain" if data is None else "default")
    picture = preview_sheet(data, load_recipe(source, _overrides(settings, data_settings, {})))
    path = Path(out) if out else output_folder(None, "preview", folders) / "preview.png"
    write_bytes(path, png(picture))
    return path


def recipes(name: PathSource | None = None) -> dict[str, str] | str:
    """Each built-in recipe's description; or, given a name, that recipe's TOML."""
    from neonate.recipe.loading import builtin_names, find, load_recipe

    if name is None:
        return {each: load_recipe(each).description for each in builtin_names()}
    load_recipe(name)
    return find(name).read_text(encoding="utf-8-sig")


def output_file(out: PathSource, suffix: str) -> Path:
    """The suffix keeps a slip of the hand from overwriting a file of another kind."""
    path = Path(out).expanduser()
    if path.suffix.lower() != suffix or path.is_dir() or any(map(Path.is_file, path.parents)):
        raise InputError(f"'{path}' must be the name of a {suffix} file, in a folder.")
    return path


def _overrides(
    settings: Settings, data: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Keyword arguments as dotted settings."""
    from neonate.data.sources import read_class_names

    merged = {**(settings or {})}
    for key, value in {**given, **{f"data.{name}": each for name, each in data.items()}}.items():
        if key == "data.classes" and isinstance(value, str | PathLike):
            value = read_class_names(Path(value))
        if value is not None:
            merged[key] = str(Path(value)) if isinstance(value, PathLike) else value
    return merged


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
    from neonate.job import plan_job, pretraining_part
    from neonate.pipeline import check_output, run_job
    from neonate.recipe.loading import load_recipe
    from neonate.runs.folder import RECIPE, latest_unfinished, output_folder
    from neonate.training.ranks import Ranks

    chosen = choose_device(device)
    ranks, folders = Ranks.join(chosen), inputs.folders if inputs else []
    if resume and out is None:
        out = latest_unfinished(inputs.name if inputs else "pretrain", folders)
    if out is not None:
        out = output_folder(out, "", folders)
        check_output(out, resume)
        # Settings numbered for the default recipe's stages would not fit those that were kept.
        renumbered = any("stages." in key for key in overrides)
        if resume and (out / RECIPE).is_file() and not renumbered:
            source = source or out / RECIPE
    recipe = load_recipe(source or ("default" if inputs else "pretrain"), overrides)
    with silenced(quiet or not ranks.leads):
        job = plan_job(recipe if inputs else pretraining_part(recipe), inputs, chosen, module)
        folders = inputs.folders if inputs else []
        folder = ranks.from_leader(output_folder(out, job.name, folders) if ranks.leads else Path())
        return run_job(job, folder, resume, started)


def _evaluation(
    run: PathSource, classifier: Classifier, data: Data, data_settings: Mapping[str, Any]
) -> Evaluation:
    from neonate.data.prepare import prepare_evaluation
    from neonate.recipe.loading import load_recipe
    from neonate.runs.folder import IMAGES, RECIPE, Run, identities_of

    opened = Run.open(run, needing=(RECIPE, IMAGES))
    settings = load_recipe(opened / RECIPE, _overrides(None, data_settings, {})).data
    seen = identities_of(opened.trained_on())
    return prepare_evaluation(
        data, settings, classifier.classes, classifier.side, classifier.levels, seen
    )
