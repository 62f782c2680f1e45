"""Growing families of copies link by link, and breaking up those that are only look-alikes."""

import numpy as np

from neonate.data.copies.compare import LINK, STILL, compare
from neonate.data.copies.filters import batches
from neonate.data.copies.neighbours import neighbours
from neonate.data.copies.signatures import grain_clash, same_size
from neonate.data.copies.tolerance import Tolerance

_LEAST_LIKENESS = 0.55
_MOST_FAILURES = 3
_MOST_ROUNDS = 24

LARGEST_FAMILY = 100
_LEAST_RETAKES = 4
_LEAST_CLASH = 0.04


def grow(records: np.ndarray) -> np.ndarray:
    """Links between copies. In each round, each family tries its likeliest outsider, as in
    Boruvka's algorithm, so twenty forms of a picture take tens of comparisons, not 190."""
    others, flips, likeness = neighbours(records)
    tolerance = Tolerance(records, likeness[:, -1])
    untried = likeness > _LEAST_LIKENESS
    failures = np.zeros(len(records), int)
    links = np.empty(0, LINK)
    for _ in range(_MOST_ROUNDS):
        family = _families(links, len(records))
        untried &= family[others] != family[:, None]
        hopeful = np.bincount(family, failures) < _MOST_FAILURES + np.bincount(family) - 1
        first = np.flatnonzero(untried.any(axis=1) & hopeful[family])
        if not len(first):
            break
        rank = untried[first].argmax(axis=1)
        order = np.argsort(-likeness[first, rank], kind="stable")
        best = order[np.unique(family[first[order]], return_index=True)[1]]
        first, rank = first[best], rank[best]
        tried = compare(records, first, others[first, rank], flips[first, rank])
        allowed = tolerance.allows(tried)
        untried[first, rank] = False
        failures[first] += ~allowed
        links = np.concatenate([links, tried[allowed]])
    return links


def without_look_alikes(records: np.ndarray, links: np.ndarray) -> np.ndarray:
    """A family that is too large, or made of retakes, is one subject pictured many times.
    In it, only images far closer than its members usually are count as copies."""
    retakes = _retakes(records, links)
    while len(links):
        family = _families(links, len(records))
        owner = family[links["first"]]
        count, retaken = np.bincount(owner), np.bincount(owner, retakes)
        too_large = np.bincount(family)[: len(count)] > LARGEST_FAMILY
        suspects = too_large | (retaken >= np.maximum(_LEAST_RETAKES, count / 4))
        if not suspects.any():
            break
        keep = ~(suspects[owner] & retakes)
        for suspect in np.flatnonzero(suspects):
            distances = links["distance"][owner == suspect]
            keep[owner == suspect] &= distances < np.quantile(distances, 0.9) / 4
        links, retakes = links[keep], retakes[keep]
    return links


def _retakes(records: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Which links join two frames of one camera: the same view, with other sensor noise."""
    family = _families(links, len(records))
    members = np.bincount(family)[family[links["first"]]]
    retakes = members > _LEAST_RETAKES
    for part in batches(len(links), 4096):
        one, other = records[links["first"][part]], records[links["second"][part]]
        retakes[part] &= same_size(one, other) & (grain_clash(one, other) > _LEAST_CLASH)
    # Compared again without a flip, as a symmetric part may have been linked through any.
    doubtful = links[retakes]
    upright = compare(records, doubtful["first"], doubtful["second"], np.zeros(len(doubtful)))
    as_close = upright["distance"] < 2 * doubtful["distance"] + 1e-3
    # A part that shifts between frames looks like a picture cropped at many places. But no one
    # picture makes up much of a data set.
    may_shift = members[retakes] > len(records) / 10
    retakes[retakes] = as_close & (np.where(may_shift, upright["zoom"], upright["move"]) < STILL)
    return retakes


def _families(links: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), (links["first"], links["second"])), (count, count))
    return connected_components(graph, directed=False)[1]
