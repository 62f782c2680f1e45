"""The verbs that use a finished run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neonate.api.arguments import PathSource, output_file, overrides_from, with_labels

if TYPE_CHECKING:
    from torch import nn

    from neonate.data.evaluation import Evaluation
    from neonate.data.sources import Data
    from neonate.runs.classifier import Classifier, Prediction


def load(
    run: PathSource,
    *,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
    exact: bool = False,
) -> Classifier:
    """A run's classifier. A run of your own module needs a fresh one as `model`.

    `trust_code` lets the run import a network or task that it names.
    `exact` keeps large jobs in fp32, where all but their close calls might run in bf16.
    """
    from neonate.devices import choose_device
    from neonate.runs.classifier import Classifier
    from neonate.runs.run import Run

    classifier = Classifier.load(Run.open(run), choose_device(device), model, trust_code)
    classifier.exact = exact
    return classifier


def predict(
    run: PathSource,
    *images: Any,
    top: int | None = None,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
    exact: bool = False,
) -> list[Prediction]:
    """Label files, folders, PIL images, arrays or tensors."""
    return load(run, model=model, trust_code=trust_code, device=device, exact=exact).predict(
        images, top
    )


def evaluate(
    run: PathSource,
    data: Data,
    labels: Sequence[Any] | None = None,
    *,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
    **data_settings: Any,
) -> dict[str, Any]:
    """Score a run on the evaluation split of `data`, or on all of it that was not trained on."""
    from neonate.runs.scores import score

    classifier = load(run, model=model, trust_code=trust_code, device=device)
    evaluation = _evaluation(run, classifier, with_labels(data, labels), data_settings)
    return score(evaluation, classifier.task, classifier.answers_for(evaluation.images))


def probe(
    run: PathSource,
    data: Data,
    *,
    cue_conflict: PathSource | None = None,
    out: PathSource | None = None,
    model: nn.Module | None = None,
    trust_code: bool = False,
    device: str | None = None,
    **data_settings: Any,
) -> dict[str, Any]:
    """Robustness and shape bias. Pictures go to `out`, or to `probe` in the run."""
    from neonate.pipeline.inputs import Inputs
    from neonate.runs.places import refuse_inside_data
    from neonate.runs.run import Run
    from neonate.runs.scores import account_of
    from neonate.studies.probes import probe_results, save_pictures

    classifier, opened = load(run, model=model, trust_code=trust_code, device=device), Run.open(run)
    folder = Path(out) if out else opened / "probe"
    refuse_inside_data(folder, Inputs(data).folders)
    evaluation = _evaluation(run, classifier, data, data_settings)
    return {
        **probe_results(
            classifier, evaluation.images, Path(cue_conflict) if cue_conflict else None
        ),
        **account_of(evaluation),
        "pictures": list(map(str, save_pictures(opened, classifier, evaluation.images, folder))),
    }


def export(
    run: PathSource, onnx: PathSource, *, model: nn.Module | None = None, trust_code: bool = False
) -> Path:
    """Write the run's classifier as one ONNX file."""
    from neonate.runs.export import export_onnx

    path = output_file(onnx, ".onnx")
    export_onnx(load(run, model=model, trust_code=trust_code, device="cpu"), path)
    return path


def _evaluation(
    run: PathSource, classifier: Classifier, data: Data, data_settings: Mapping[str, Any]
) -> Evaluation:
    from neonate.data.evaluation import prepare_evaluation
    from neonate.recipe.loading import load_recipe
    from neonate.runs.run import RECIPE, Run
    from neonate.runs.seen import seen_by

    opened, task = Run.open(run), classifier.task
    opened.read(RECIPE)  # It says how groups are found.
    settings = load_recipe(opened / RECIPE, overrides_from(None, data_settings, {})).data
    seen = seen_by(opened)
    return prepare_evaluation(data, settings, task.names, task.reads, classifier.spec, seen)
