"""What is wrong with a data set: unreadable files, copies, conflicts and likely wrong labels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from neonate.console import say, silenced
from neonate.data.decoded_sets import decode_all
from neonate.data.families import Seen, by_picture, conflicts, connected, with_copies_marked
from neonate.data.images import Images
from neonate.data.items import Item, Listing
from neonate.data.selection import sample_shapes, with_wanted_classes
from neonate.errors import InputError
from neonate.pipeline.folds import classifier_of, plan_folds
from neonate.pipeline.inputs import Inputs
from neonate.pipeline.job import Job
from neonate.pipeline.running import run_job
from neonate.pipeline.settling import plan_job
from neonate.pipeline.sizing import first_spec
from neonate.recipe.schema import Recipe
from neonate.runs.start import choose_start

KINDS = ("suspect", "conflict", "copy", "unreadable")
_FOLDS = 3
_LENGTH = 0.5  # Of a usual run. A short one has less time to learn the wrong labels.


@dataclass(frozen=True)
class Finding:
    path: str
    kind: str
    label: str
    suggestion: str | None = None  # From a model that had not seen the image.
    doubt: float | None = None  # For a suspect: how far the model's answer leads the label.
    same_as: str | None = None  # For a copy or a conflict.
    reason: str | None = None  # For an unreadable file.

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def examine(
    listing: Listing, recipe: Recipe, device: torch.device
) -> tuple[list[Finding], Images, str]:
    """The findings by kind, the most doubtful of each first; all the readable images; and the
    reason, if there is one, why no label could be checked.
    """
    listing = replace(listing, items=with_wanted_classes(listing.items, recipe.data, listing.task))
    obstacle = ""
    with silenced():
        spec = first_spec(recipe, choose_start(recipe), sample_shapes(listing.items))
    decoded = decode_all(listing.items, spec)
    images, _ = with_copies_marked(decoded.images, decoded.signatures, Seen())
    try:
        answers, doubts = _opinions(listing, images.items, recipe, device)
    except InputError as error:
        say(f"The labels cannot be checked. {error}")
        answers, doubts, obstacle = {}, {}, str(error)

    disputed = {forms[0].picture for forms in conflicts(images.items)}
    judged = [(item, answers.get(item.path), doubts.get(item.path, 0)) for item in images.items]
    judged.sort(key=lambda each: -each[2])
    findings = [
        Finding(item.path, "suspect", item.label, answer, round(doubt, 3))
        for item, answer, doubt in judged
        if doubt > 0 and item.picture not in disputed
    ]
    forms = by_picture(sorted(images.items, key=lambda item: item.split != "train"))
    for item, answer, _ in judged:
        if item.picture in disputed:
            rival = next(each for each in forms[item.picture] if each.label != item.label)
            findings.append(Finding(item.path, "conflict", item.label, answer, same_as=rival.path))
    findings += _copies([each for picture, each in forms.items() if picture not in disputed])
    labels = {item.path: item.label for item in listing.items}
    findings += [
        Finding(each.path, "unreadable", labels.get(each.path, ""), reason=each.reason)
        for each in (*decoded.unreadable, *listing.skipped)
    ]
    return findings, images, obstacle


def _copies(families: list[list[Item]]) -> Iterator[Finding]:
    """Each form but the first. Those that cross a split, and so leak, come first."""
    pairs = [(item, first) for first, *others in families for item in others]
    for item, first in sorted(pairs, key=lambda pair: pair[0].split == pair[1].split):
        yield Finding(item.path, "copy", item.label, same_as=first.path)


def _opinions(
    listing: Listing, items: Sequence[Item], recipe: Recipe, device: torch.device
) -> tuple[dict[str, str], dict[str, float]]:
    """By path, the answer of a model that did not learn from the image, and its doubt."""
    names = listing.classes
    if listing.task == "classes":
        names = sorted({item.label for item in items})
    inputs = Inputs(
        Listing([replace(item, split="train") for item in items], names, task=listing.task)
    )
    families = len(connected([item.identities for item in items]))
    folds = recipe.data.folds or max(2, min(_FOLDS, families))
    # A hurried run dwells on the images that it gets wrong, and so would learn the wrong labels.
    phases = tuple(phase.changed(hurry=False) for phase in recipe.phases)
    recipe = recipe.changed(data=recipe.data.changed(folds=folds), phases=phases)
    answers, doubts = dict[str, str](), dict[str, float]()
    with TemporaryDirectory() as scratch:
        for number, job in enumerate(plan_folds(recipe, inputs, device), 1):
            say(f"Checking the labels of fold {number} of {recipe.data.folds}.")
            with silenced(messages_only=True):
                job = _shortened(job, inputs) if recipe.phases[-1].epochs == "auto" else job
                classifier = classifier_of(job, run_job(job, Path(scratch, str(number)), False))
            assert job.data is not None
            task, evaluation = classifier.task, job.data.evaluation
            parts = [evaluation.images]
            if evaluation.left_out:
                parts.append(decode_all(evaluation.left_out, classifier.spec, False).images)
            for images in parts:
                outputs, paths = classifier.outputs_for(images), [x.path for x in images.items]
                found = map(task.as_label, task.answers(task.results(outputs)))
                answers.update(zip(paths, found, strict=True))
                amounts = task.doubts(outputs, task.targets(images.labels))
                doubts.update(zip(paths, amounts.tolist(), strict=True))
    return answers, doubts


def _shortened(job: Job, inputs: Inputs) -> Job:
    *earlier, last = job.recipe.phases
    phases = (*earlier, last.changed(epochs=last.epochs * _LENGTH))
    return plan_job(job.recipe.changed(phases=phases), inputs, job.device)
