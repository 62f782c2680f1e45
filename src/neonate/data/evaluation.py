"""The images that give a score: none that the model has seen, and none whose label is in doubt."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from neonate.data.decoded_sets import decode_all
from neonate.data.families import Seen, conflicts
from neonate.data.images import Images
from neonate.data.items import Item, Listing, Skipped
from neonate.data.labels import names_in
from neonate.data.selection import check_some_name_matches, evaluation_split, with_wanted_classes
from neonate.data.sources import Data, list_other_data
from neonate.data.survey import Survey, check_readable
from neonate.errors import InputError, some
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec

HELD_OUT = "a held-out share"


@dataclass(frozen=True)
class Evaluation:
    images: Images  # Those that count in the score.
    source: str
    left_out: list[Item]
    seen: int  # How many were trained on, and so are left out unless...
    keeps_seen: bool  # ...the split is a published one.
    conflicts: list[list[Item]]  # In all the data: the forms of each picture with two labels.
    unknown_classes: list[str]
    skipped: list[Skipped]

    def decoded_as(self, spec: ImageSpec) -> Evaluation:
        decoded = decode_all(self.images.items, spec, survey=False)
        check_readable(decoded.unreadable, len(self.images))
        return replace(self, images=decoded.images, skipped=self.skipped + decoded.unreadable)


def evaluation_of(
    held: Images,
    source: str,
    listing: Listing,
    survey: Survey,
    trained_on: Collection[str],
    settings: DataSettings,
) -> Evaluation:
    names, doubtful = set(listing.classes), conflicts(survey.images.items)
    unknown = {name for item in held.items for name in names_in(item.label, listing.task)} - names
    if settings.classes:  # The others were left out on purpose.
        unknown &= set(settings.classes)
    known = held.where(lambda item: listing.task != "classes" or item.label in names)
    if not known:
        paths = some(each.path for each in survey.decoded.unreadable)
        raise InputError(f"No evaluation image of a known class can be read: {paths}.")

    def is_seen(item: Item) -> bool:
        return any(identity in trained_on for identity in item.identities)

    doubtful = [] if listing.published or settings.rules == 1 else doubtful
    in_doubt = {forms[0].picture for forms in doubtful}

    def counts(item: Item) -> bool:
        return listing.published or not (is_seen(item) or item.picture in in_doubt)

    if not (scored := known.where(counts)):
        raise InputError(
            f"No image is left to score: the model trained on all {len(known)} evaluation images, "
            "their copies or their groups, or they have two labels. Evaluate on other images."
        )
    return Evaluation(
        scored,
        source,
        [item for item in known.items if not counts(item)],
        sum(map(is_seen, known.items)),
        listing.published,
        doubtful,
        sorted(unknown),
        listing.skipped + survey.decoded.unreadable,
    )


def prepare_evaluation(
    data: Data,
    settings: DataSettings,
    names: list[str],
    reading: str,
    spec: ImageSpec,
    trained_on: Seen,
) -> Evaluation:
    """The evaluation split of `data`, or all of it, for a model that is already trained."""
    listing = replace(list_other_data(data, settings, names, reading), classes=names)
    items, source = evaluation_split(listing)
    items = with_wanted_classes(items or listing.items, settings, reading)
    check_some_name_matches(items, names, reading)
    survey = Survey.of([replace(item, split="eval") for item in items], spec, settings, trained_on)
    source = source or "all the images"
    evaluation = evaluation_of(survey.images, source, listing, survey, survey.seen, settings)
    # A survey without levels guesses the scale of a deep image, which a score must not rest on.
    guessed = not spec.levels and survey.has_deep(evaluation.images)
    return evaluation.decoded_as(spec) if guessed else evaluation
