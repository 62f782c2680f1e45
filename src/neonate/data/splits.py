"""Seeded choices of images: the held-out share, folds, and K a class."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from neonate.data.decoding import digest
from neonate.data.families import connected
from neonate.data.items import Item

_SHUFFLED, _PER_CLASS = 1, 2  # Separate random streams of one seed.
_MOST_OF_A_STRATUM = 2000
_MOST_SHUFFLED = 10_000


def hold_out(
    items: Sequence[Item],
    strata: Sequence[str],
    share: float,
    seed: object,
    may_go: Callable[[Item], bool] = lambda item: True,
) -> np.ndarray:
    """A mask of about `share` of each stratum. Copies and groups stay whole, on one side.

    Each family's place in the queue follows from the seed and its own content alone, so other
    images, and other classes, hardly affect its side.
    """
    totals, most = Counter(strata), max(0.5, share + 0.1)
    wanted = {name: min(share * total, _MOST_OF_A_STRATUM) for name, total in totals.items()}
    held: Counter[str] = Counter()
    mask = np.zeros(len(items), dtype=bool)

    def take_if(is_wanted: Callable[[Counter[str]], bool], family: list[int]) -> None:
        counts = Counter(strata[index] for index in family)
        after = {name: held[name] + count for name, count in counts.items()}
        fits = all(n < totals[name] and n <= most * totals[name] for name, n in after.items())
        if fits and not mask[family[0]] and is_wanted(counts):
            held.update(counts)
            mask[family] = True

    queue = [each for each in _queued(items, seed) if all(may_go(items[index]) for index in each)]
    for family in queue:
        take_if(lambda counts: _brings_nearer(counts, held, wanted), family)
    # A stratum that is still without an image gets the smallest family that has one.
    for family in sorted(queue, key=len):
        take_if(lambda counts: not all(held[name] for name in counts), family)
    return mask


def with_lone_strata_pooled(items: Sequence[Item], strata: Sequence[str]) -> list[str]:
    """A rare tag or value that one group alone has would otherwise pin that group to training."""
    homes = defaultdict(list)
    for family in connected([item.identities for item in items]):
        for name in {strata[index] for index in family}:
            homes[name].append(len(family))
    return ["" if len(homes[name]) == 1 and homes[name][0] > 1 else name for name in strata]


def fold_numbers(
    items: Sequence[Item], strata: Sequence[str], folds: int, seed: object
) -> np.ndarray:
    """Each item's fold, from 0. Copies and groups stay whole, and each stratum is spread evenly."""
    numbers, sizes = np.zeros(len(items), int), np.zeros(folds, int)
    held: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(folds, int))
    for family in sorted(_queued(items, seed), key=len, reverse=True):
        counts = Counter(strata[index] for index in family)
        crowding = np.sum([count * held[name] for name, count in counts.items()], axis=0)
        numbers[family] = fold = np.lexsort((sizes, crowding))[0]
        sizes[fold] += len(family)
        for name, count in counts.items():
            held[name][fold] += count
    return numbers


def hold_out_shuffled(items: Sequence[Item], share: float, seed: int) -> np.ndarray:
    """The split of `data.rules = 1`, by which recipes of format 1 repeat."""
    share = min(share, _MOST_SHUFFLED / len(items))
    totals = Counter(item.label for item in items)
    wanted = {name: share * total for name, total in totals.items()}
    held: Counter[str] = Counter()
    mask = np.zeros(len(items), dtype=bool)
    families = connected([item.identities for item in items])
    for number in np.random.default_rng([seed, _SHUFFLED]).permutation(len(families)):
        counts = Counter(items[index].label for index in families[number])
        if any(held[name] + count == totals[name] for name, count in counts.items()):
            continue
        if _brings_nearer(counts, held, wanted) or not all(held[name] for name in counts):
            held.update(counts)
            mask[families[number]] = True
    return mask


def per_class(strata: Sequence[str], count: int, seed: int) -> list[int]:
    """The indices of `count` images of each stratum, or of all that it has."""
    members = defaultdict(list)
    for index in np.random.default_rng([seed, _PER_CLASS]).permutation(len(strata)).tolist():
        members[strata[index]].append(index)
    return sorted(index for indices in members.values() for index in indices[:count])


def _queued(items: Sequence[Item], seed: object) -> list[list[int]]:
    """The families of copies and groups, in an order that the seed and their content fix."""

    def place(family: list[int]) -> str:
        name = min(
            items[index].group or items[index].patient or items[index].pixel_hash
            for index in family
        )
        return digest(ascii((seed, name)).encode())

    return sorted(connected([item.identities for item in items]), key=place)


def _brings_nearer(counts: Counter[str], held: Counter[str], wanted: dict[str, float]) -> bool:
    excess = {name: held[name] - wanted[name] for name in counts}
    return sum(abs(excess[name] + n) - abs(excess[name]) for name, n in counts.items()) < 0
