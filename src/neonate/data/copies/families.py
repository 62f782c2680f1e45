"""Growing families of copies, link by link."""

import numpy as np

from neonate.data.copies.compare import LINK, compare, ends
from neonate.data.copies.neighbours import Neighbours
from neonate.data.copies.tolerance import Tolerance

_LEAST_LIKENESS = 0.55
_SPARE_TRIES = 2  # A family gives up after one failure a member, and this many more.
_MOST_ROUNDS = 24


def grow(records: np.ndarray, near: Neighbours) -> np.ndarray:
    """Links between plausible copies. In each round, each family tries its likeliest outsider,
    as in Boruvka's algorithm, so twenty forms of a picture take tens of comparisons, not 190."""
    tolerance = Tolerance(records)
    untried = near.likeness > _LEAST_LIKENESS
    failures = np.zeros(len(records), int)
    links = np.empty(0, LINK)
    for _ in range(_MOST_ROUNDS):
        family = families(links, len(records))
        untried &= near.outside(family)
        hopeful = np.bincount(family, failures) < np.bincount(family) + _SPARE_TRIES
        first, rank = _likeliest(untried & hopeful[family, None], near.likeness, family)
        if not len(first):
            break
        untried[first, rank] = False
        tried = compare(records, first, near.images[first, rank], near.flips[first, rank])
        passed = tolerance.allows(tried)
        failures[first] += ~passed
        links = np.append(links, tried[passed])
    # Two families often pick each other in the same round.
    return links[np.unique(np.sort(ends(links), axis=0), axis=1, return_index=True)[1]]


def families(links: np.ndarray, count: int) -> np.ndarray:
    """The number of each image's family."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), tuple(ends(links))), (count, count))
    return connected_components(graph, directed=False)[1]


def _likeliest(
    open_to_try: np.ndarray, likeness: np.ndarray, family: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each family that has a neighbour left to try: the member, and the neighbour's rank."""
    images = np.flatnonzero(open_to_try.any(axis=1))
    ranks = open_to_try[images].argmax(axis=1)
    order = np.argsort(-likeness[images, ranks], kind="stable")
    best = order[np.unique(family[images[order]], return_index=True)[1]]
    return images[best], ranks[best]
