"""Seeded choices of images: the held-out share, and K a class."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from neonate.data.items import Item

_HOLDOUT, _PER_CLASS = 1, 2  # Separate random streams of one seed.


def hold_out(items: Sequence[Item], share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of each class. Copies and groups stay whole, on one side."""
    totals = Counter(item.label for item in items)
    held: Counter[str] = Counter()
    mask = np.zeros(len(items), dtype=bool)
    families = _families(items)
    for number in np.random.default_rng([seed, _HOLDOUT]).permutation(len(families)):
        counts = Counter(items[index].label for index in families[number])
        if any(held[label] + count == totals[label] for label, count in counts.items()):
            continue  # Training would lose a class.
        excess = {label: held[label] - share * totals[label] for label in counts}
        nearer = sum(abs(excess[label] + n) - abs(excess[label]) for label, n in counts.items()) < 0
        if nearer or any(not held[label] for label in counts):
            held.update(counts)
            mask[families[number]] = True
    return mask


def per_class(items: Sequence[Item], count: int, seed: int) -> list[int]:
    """The indices of `count` images of each class, or of all that a class has."""
    by_class = defaultdict(list)
    for index in np.random.default_rng([seed, _PER_CLASS]).permutation(len(items)).tolist():
        by_class[items[index].label].append(index)
    return sorted(index for indices in by_class.values() for index in indices[:count])


def _families(items: Sequence[Item]) -> list[list[int]]:
    """Indices of the items joined by any chain of shared identities (union-find)."""
    parents = list(range(len(items)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    first: dict[str, int] = {}
    for index, item in enumerate(items):
        for identity in item.identities:
            parents[root(index)] = root(first.setdefault(identity, index))
    families = defaultdict(list)
    for index in range(len(items)):
        families[root(index)].append(index)
    return list(families.values())
