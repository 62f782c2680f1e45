"""From a listing to decoded training and evaluation images whose score can be trusted."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from neonate.data.cache import DecodedSet, decode_all
from neonate.data.decode import UnreadableError, native_side
from neonate.data.images import Images, spread
from neonate.data.items import Item, Listing, Skipped
from neonate.data.sources import Data, list_data, list_other_data
from neonate.data.splits import hold_out, per_class
from neonate.errors import InputError, some
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec

MOST_UNREADABLE = 0.05
_MOST_HELD_OUT = 10_000
_FOLDERS = {"val": "the validation split", "test": "the test split"}


@dataclass(frozen=True)
class Evaluation:
    images: Images  # Those that count in the score.
    source: str
    seen: list[Item]  # Trained on, and so left out of `images` unless...
    keeps_seen: bool  # ...the split is a published one.
    unknown_classes: list[str]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Prepared:
    classes: list[str]
    train: Images
    evaluation: Evaluation
    spec: ImageSpec

    def counts(self, images: Images) -> Counter[str]:
        return Counter(images.labels)


@dataclass(frozen=True)
class Selection:
    """The items to decode: split "train", and split "eval" unless a share will be held out."""

    listing: Listing
    eval_source: str | None
    _decoded: dict[int, DecodedSet] = field(default_factory=dict)  # A study's runs share these.

    def decoded(self, spec: ImageSpec) -> DecodedSet:
        side = spec.width
        if side not in self._decoded:
            self._decoded[side] = _decode(self.listing.items, spec, True)
        return self._decoded[side]

    def typical_side(self) -> float:
        training, sides = self.listing.split("train"), []
        for index in spread(len(training), 64):
            try:
                sides.append(native_side(training[index].source))
            except UnreadableError:
                continue
        return median(sides or [0])


def select(data: Data, evaluation: Data | None, settings: DataSettings) -> Selection:
    """List the files and refuse what can be refused before decoding any."""
    listing = list_data(data, settings)
    classes = listing.classes
    if settings.classes is not None:
        if missing := [name for name in settings.classes if name not in classes]:
            raise InputError(f"--classes names {some(missing)}, which the data does not have.")
        classes = [name for name in classes if name in settings.classes]
    training = _only(listing.split("train"), settings)
    _check_classes(classes, training)
    skipped, published = listing.skipped, listing.published
    if evaluation is None:
        held, source = _evaluation_split(listing)
    else:
        other = list_other_data(evaluation, settings, classes)
        held, source = _evaluation_split(other)[0] or other.items, "--eval"
        skipped, published = skipped + other.skipped, False
    held = [replace(item, split="eval") for item in _only(held, settings)]
    if source:
        _check_some_class_matches(held, classes)
    return Selection(Listing(training + held, classes, skipped, published), source)


def prepare(
    selection: Selection,
    spec: ImageSpec,
    settings: DataSettings,
    seed: int,
    inherited: Collection[str] = (),
) -> Prepared:
    """`inherited` holds the identities of the images behind the starting weights."""
    listing, source = selection.listing, selection.eval_source
    decoded = selection.decoded(spec)
    train = decoded.images.where(lambda item: item.split == "train")
    held = decoded.images.where(lambda item: item.split == "eval")
    _check_classes(listing.classes, train.items)
    if source is None:
        mask = hold_out(train.items, min(settings.holdout, _MOST_HELD_OUT / len(train)), seed)
        if not mask.any():
            raise InputError(
                "No image can be held out for a score: each class is a single image, its copies "
                "or one group. Add images, or give other ones with --eval."
            )
        held, train = train.select(mask.nonzero()[0]), train.select((~mask).nonzero()[0])
        source = "a held-out share"
    if settings.per_class:
        train = train.select(per_class(train.items, settings.per_class, seed))
    trained_on = {identity for item in train.items for identity in item.identities}
    evaluation = _without_seen(held, source, listing, decoded, trained_on.union(inherited))
    return Prepared(listing.classes, train, evaluation, replace(spec, levels=decoded.levels))


def prepare_evaluation(
    data: Data,
    settings: DataSettings,
    classes: list[str],
    spec: ImageSpec,
    trained_on: Collection[str],
) -> Evaluation:
    """The evaluation split of `data`, or all of it, for a model that is already trained."""
    listing = list_other_data(data, settings, classes)
    items, source = _evaluation_split(listing)
    items = _only(items or listing.items, settings)
    _check_some_class_matches(items, classes)
    decoded = _decode(items, spec, False)
    listing = replace(listing, classes=classes)
    return _without_seen(decoded.images, source or "all the images", listing, decoded, trained_on)


def _only(items: list[Item], settings: DataSettings) -> list[Item]:
    wanted = set(settings.classes or ())
    return [item for item in items if not wanted or item.label in wanted]


def _evaluation_split(listing: Listing) -> tuple[list[Item], str | None]:
    for split, source in _FOLDERS.items():
        if items := listing.split(split):
            return items, source
    return [], None


def _decode(items: Sequence[Item], spec: ImageSpec, fit: bool) -> DecodedSet:
    decoded = decode_all(items, spec, fit)
    if len(decoded.unreadable) > MOST_UNREADABLE * len(items):
        examples = "; ".join(f"'{each.path}': {each.reason}" for each in decoded.unreadable[:3])
        raise InputError(
            f"{len(decoded.unreadable)} of {len(items)} images are unreadable, which is over "
            f"{MOST_UNREADABLE:.0%}. Repair or remove them. The first: {examples}."
        )
    return decoded


def _check_classes(classes: Sequence[str], training: Sequence[Item]) -> None:
    counts = Counter(item.label for item in training)
    if not counts:
        raise InputError("The data has no training images. Add a train split.")
    if empty := [name for name in classes if not counts[name]]:
        raise InputError(
            f"Class {some(empty)} is empty: it has no readable training image. "
            "Add images, or remove the class."
        )
    if len(classes) < 2:
        raise InputError(
            f"The data has only one class, {some(classes)}. Give at least two, as the folders "
            "directly inside DATA or as labels in a table."
        )


def _check_some_class_matches(held: Sequence[Item], classes: Sequence[str]) -> None:
    names = {item.label for item in held}
    if names.isdisjoint(classes):
        raise InputError(
            f"No evaluation class ({some(sorted(names))}) matches a training class "
            f"({some(classes)}). Classes match by name: rename them."
        )


def _without_seen(
    held: Images, source: str, listing: Listing, decoded: DecodedSet, trained_on: Collection[str]
) -> Evaluation:
    """Leave out images of unknown classes and images that were trained on."""

    def is_seen(item: Item) -> bool:
        return any(identity in trained_on for identity in item.identities)

    classes = set(listing.classes)
    unknown = sorted({item.label for item in held.items} - classes)
    known = held.where(lambda item: item.label in classes)
    scored = known if listing.published else known.where(lambda item: not is_seen(item))
    if not known:
        names = some(each.path for each in decoded.unreadable)
        raise InputError(f"No evaluation image of a known class can be read: {names}.")
    if not scored:
        raise InputError(
            f"No image is left to score: the model trained on all {len(known)} evaluation images, "
            "their copies or their groups. Evaluate on other images."
        )
    seen = list(filter(is_seen, known.items))
    return Evaluation(
        scored, source, seen, listing.published, unknown, listing.skipped + decoded.unreadable
    )
