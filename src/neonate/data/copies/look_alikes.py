"""Cutting the links that join look-alikes, which only the rest of the set can reveal."""

import numpy as np

from neonate.data.copies.compare import STILL, compare, ends
from neonate.data.copies.families import families
from neonate.data.copies.neighbours import Neighbours
from neonate.data.copies.signatures import grain_clash
from neonate.data.copies.tolerance import STRICT

_CROWD = 10  # Neighbours.
_CROWD_SCALE = 0.8
_SAME_VIEW = 0.85
_LARGEST_FAMILY = 24, 100  # Between these, a quarter of the set.
_LEAST_RETAKES = 4  # Fewer may be copies with noise added, and a leak is the worse mistake.
_FAINT_CLASH, _CLEAR_CLASH = 0.012, 0.12


def without_look_alikes(records: np.ndarray, near: Neighbours, links: np.ndarray) -> np.ndarray:
    """Repeats until nothing is cut, as each cut shows the rest to have more look-alikes."""
    retakes = _retakes(records, links)
    while len(links):
        family = families(links, len(records))
        crowding = _crowding(near, family)[ends(links)].max(axis=0)
        keep = links["distance"] < np.maximum(_CROWD_SCALE * (1 - crowding) ** 2, STRICT)
        keep &= ~(retakes & (crowding > _SAME_VIEW))
        keep &= _clear_of_scenes(links, family, retakes)
        if keep.all():
            break
        links, retakes = links[keep], retakes[keep]
    return links


def _crowding(near: Neighbours, family: np.ndarray) -> np.ndarray:
    """Each image's likeness to a crowd outside its family: a copy must stand out from it."""
    beyond_a_few = near.outside(family).cumsum(axis=1, dtype=np.uint8) >= _CROWD
    return np.where(beyond_a_few, near.likeness, 0).max(axis=1)


def _clear_of_scenes(links: np.ndarray, family: np.ndarray, retakes: np.ndarray) -> np.ndarray:
    """A family that is too large, or made of retakes, is one scene pictured many times.
    In it, only images far closer than its members usually are count as copies."""
    members, owner = np.bincount(family), family[links["first"]]
    retaken = np.bincount(owner, retakes, minlength=len(members))
    too_large = members > np.clip(len(family) / 4, *_LARGEST_FAMILY)
    is_scene = too_large | (retaken >= np.maximum(_LEAST_RETAKES, members / 4))
    keep = np.ones(len(links), bool)
    for scene in np.flatnonzero(is_scene):
        inside = owner == scene
        distances = links["distance"][inside]
        keep[inside] = (distances < np.quantile(distances, 0.9) / 4) & ~retakes[inside]
    return keep


def _retakes(records: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Which links join two frames of one camera: the same view, with other sensor noise.

    Faint noise looks like the work of WebP, and a part that shifts looks like a crop. Those count
    only in a family that is much of the set, which the forms of one picture never are.
    """
    family = families(links, len(records))
    dominant = np.bincount(family)[family[links["first"]]] > len(records) / 10
    sizes, grains = records["size"][ends(links)], records["grain"][ends(links)]
    retakes = (sizes[0] == sizes[1]).all(axis=1)
    retakes &= grain_clash(*grains) > np.where(dominant, _FAINT_CLASH, _CLEAR_CLASH)
    # Compared again without a flip, as a symmetric part may have been linked through any.
    doubtful = links[retakes]
    upright = compare(records, doubtful["first"], doubtful["second"], np.zeros(len(doubtful)))
    as_close = upright["distance"] < 2 * doubtful["distance"] + 1e-5
    change = np.where(dominant[retakes], upright["zoom"], upright["move"])
    retakes[retakes] = as_close & (change < STILL)
    return retakes
