"""From a selection to decoded training and evaluation images whose score can be trusted."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from neonate.data.decoded_sets import decode_all
from neonate.data.decoding import digest
from neonate.data.evaluation import HELD_OUT, Evaluation, evaluation_of
from neonate.data.families import Seen, conflicts
from neonate.data.images import Images
from neonate.data.items import Item
from neonate.data.labels import names_in, strata
from neonate.data.selection import Selection, check_labels
from neonate.data.splits import (
    fold_numbers,
    hold_out,
    hold_out_shuffled,
    per_class,
    with_lone_strata_pooled,
)
from neonate.data.survey import Survey
from neonate.errors import InputError
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec


@dataclass(frozen=True)
class Prepared:
    classes: list[str]  # Or tags.
    reading: str  # How the labels are read: as "classes", "tags" or a "number".
    train: Images
    evaluation: Evaluation
    spec: ImageSpec
    signatures: np.ndarray  # Of the training images.
    kept_back: np.ndarray  # A mask of those that calibrate the model, and so do not teach it.
    is_scored_by_folds: bool = False  # Its evaluation images are then its training images.
    scored: Seen = field(default_factory=Seen)  # By which to know the evaluation images again.
    rest: list[Item] = field(default_factory=list)  # The training images that `per_class` left out.

    @property
    def learned(self) -> Images:
        return self.train.select(np.flatnonzero(~self.kept_back))

    @property
    def calibration(self) -> Images:
        return self.train.select(np.flatnonzero(self.kept_back))

    def keeping_back(self, count: float, seed: int, inherited: Seen) -> Prepared:
        if not count:
            return self
        # Unstratified, as calibration needs a sample like any other.
        kinds, share = [""] * len(self.train), count / len(self.train)
        choose, known = (
            partial(hold_out, self.train.items, kinds, share, (seed, "calibration")),
            inherited.identities(),
        )
        mask = choose(lambda item: known.isdisjoint(item.identities))
        if not mask.any():  # The starting weights have learned them all.
            mask = choose()
        if not mask.any() or len(set(self.train.select(np.flatnonzero(~mask)).labels)) < 2:
            raise InputError("There are too few distinct images or groups to keep some back.")
        return replace(self, kept_back=mask)

    def counts(self, images: Images) -> Counter[str]:
        """How many images have each class or tag."""
        return Counter(name for label in images.labels for name in names_in(label, self.reading))

    def decoded_as(self, spec: ImageSpec) -> Prepared:
        train = decode_all(self.train.items, spec, survey=False)
        for skipped in train.unreadable:
            raise InputError(f"Cannot read '{skipped.path}': {skipped.reason}.")
        evaluation = self.evaluation.decoded_as(spec)
        return replace(self, train=train.images, evaluation=evaluation, spec=spec)


def prepare(
    selection: Selection,
    spec: ImageSpec,
    settings: DataSettings,
    seed: int,
    inherited: Seen | None = None,
) -> Prepared:
    """`inherited` holds the images behind the starting weights."""
    listing, source, inherited = selection.listing, selection.eval_source, inherited or Seen()
    key = digest(ascii((spec, inherited.rows)).encode())
    if key not in selection.surveys:
        selection.surveys[key] = Survey.of(listing.items, spec, settings, inherited)
    survey: Survey = selection.surveys[key]

    offered = train = survey.images.where(lambda item: item.split == "train")
    held = survey.images.where(lambda item: item.split == "eval")
    check_labels(listing.classes, train.items, listing.task)
    if source is None and not settings.folds:
        mask = _held_out(train, listing.task, survey.seen, settings, seed)
        held, train = train.select(mask.nonzero()[0]), train.select((~mask).nonzero()[0])
    spare = {item.path for item in train.items}
    if settings.per_class:
        kinds = strata(train.labels, listing.task)
        train = train.select(per_class(kinds, settings.per_class, seed))
    spare -= {item.path for item in train.items}
    if settings.folds:
        train, held, source = _folded(train, listing.task, settings, seed)
    # The last run of folds takes its answers from the others.
    by_folds = bool(settings.folds and not settings.fold)
    learned = [] if by_folds else train.items
    trained_on = survey.seen.union(*(item.identities for item in learned))
    evaluation = evaluation_of(held, source or HELD_OUT, listing, survey, trained_on, settings)
    signatures, kept_back = survey.signatures_of(train), np.zeros(len(train), bool)
    data = Prepared(
        listing.classes, listing.task, train, evaluation, spec, signatures, kept_back, by_folds
    )
    data = replace(data, rest=[item for item in listing.split("train") if item.path in spare])
    if not by_folds:
        scored = evaluation.images
        data = replace(data, scored=Seen.of(scored.items, survey.signatures_of(scored)))
    if not survey.has_deep(survey.images):
        return data
    levels = survey.levels_for(offered if settings.rules == 1 else train)
    return data.decoded_as(replace(spec, levels=levels))


def _folded(
    images: Images, reading: str, settings: DataSettings, seed: int
) -> tuple[Images, Images, str]:
    """The images to train on, those to score, and a name for the latter."""
    assert settings.folds
    numbers = 1 + fold_numbers(images.items, strata(images.labels, reading), settings.folds, seed)
    if (filled := len(set(numbers))) < settings.folds:
        raise InputError(
            f"--folds is {settings.folds}, and there are only {filled} distinct images or groups."
        )
    if not settings.fold:
        return images, images, f"{settings.folds} folds"
    kept, held = (
        images.select(np.flatnonzero((numbers == settings.fold) == side)) for side in (False, True)
    )
    if len(set(kept.labels)) < 2:
        raise InputError(
            "Without one of the folds, all images have one label. Add images or groups."
        )
    return kept, held, f"fold {settings.fold} of {settings.folds}"


def _held_out(
    images: Images, reading: str, seen: set[str], settings: DataSettings, seed: int
) -> np.ndarray:
    in_doubt = {forms[0].picture for forms in conflicts(images.items)}

    def can_be_scored(item: Item) -> bool:
        return item.picture not in in_doubt and seen.isdisjoint(item.identities)

    if settings.rules == 1:
        mask = hold_out_shuffled(images.items, settings.holdout, seed)
    else:
        kinds = strata(images.labels, reading)
        kinds = kinds if reading == "classes" else with_lone_strata_pooled(images.items, kinds)
        mask = hold_out(images.items, kinds, settings.holdout, seed, can_be_scored)
    if not mask.any():
        raise InputError(
            "No image can be held out for a score: each class is a single image, its copies or one "
            "group, or has two labels, or is behind the starting weights. Add images, or give "
            "other ones with --eval."
        )
    return mask
