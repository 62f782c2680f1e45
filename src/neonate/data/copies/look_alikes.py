"""Cutting the links that join look-alikes, which only the rest of the set can reveal."""

import numpy as np

from neonate.data.copies.compare import STILL, compare, ends
from neonate.data.copies.families import families
from neonate.data.copies.neighbours import Neighbours
from neonate.data.copies.signatures import grain_clash
from neonate.data.copies.tolerance import STRICT

LARGEST_FAMILY = 100
_CROWD = 10
_CROWD_SCALE = 0.8
_LEAST_RETAKES = 4
_LEAST_CLASH = 0.04


def without_look_alikes(records: np.ndarray, near: Neighbours, links: np.ndarray) -> np.ndarray:
    """Repeats until nothing is cut, as each cut shows the rest to have more look-alikes."""
    retakes = _retakes(records, links)
    while len(links):
        family = families(links, len(records))
        keep = _clear_of_the_crowd(links, family, near) & _clear_of_scenes(links, family, retakes)
        if keep.all():
            break
        links, retakes = links[keep], retakes[keep]
    return links


def _clear_of_the_crowd(links: np.ndarray, family: np.ndarray, near: Neighbours) -> np.ndarray:
    """The more an image resembles ten others outside its family, the closer a copy must be."""
    beyond_ten = near.outside(family).cumsum(axis=1, dtype=np.uint8) >= _CROWD
    crowding = np.where(beyond_ten, near.likeness, 0).max(axis=1)[ends(links)].max(axis=0)
    return links["distance"] < np.maximum(_CROWD_SCALE * (1 - crowding) ** 2, STRICT)


def _clear_of_scenes(links: np.ndarray, family: np.ndarray, retakes: np.ndarray) -> np.ndarray:
    """A family that is too large, or made of retakes, is one scene pictured many times.
    In it, only images far closer than its members usually are count as copies."""
    members, owner = np.bincount(family), family[links["first"]]
    retaken = np.bincount(owner, retakes, minlength=len(members))
    is_scene = (members > LARGEST_FAMILY) | (retaken >= np.maximum(_LEAST_RETAKES, members / 4))
    keep = np.ones(len(links), bool)
    for scene in np.flatnonzero(is_scene):
        inside = owner == scene
        distances = links["distance"][inside]
        keep[inside] = (distances < np.quantile(distances, 0.9) / 4) & ~retakes[inside]
    return keep


def _retakes(records: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Which links join two frames of one camera: the same view, with other sensor noise."""
    sizes, grains = records["size"][ends(links)], records["grain"][ends(links)]
    retakes = (sizes[0] == sizes[1]).all(axis=1) & (grain_clash(*grains) > _LEAST_CLASH)
    # Compared again without a flip, as a symmetric part may have been linked through any.
    doubtful = links[retakes]
    upright = compare(records, doubtful["first"], doubtful["second"], np.zeros(len(doubtful)))
    as_close = upright["distance"] < 2 * doubtful["distance"] + 1e-3
    # A part that shifts between frames looks like one picture cropped at many places. But the
    # forms of one picture never make up much of a data set.
    family = families(links, len(records))
    may_shift = np.bincount(family)[family[doubtful["first"]]] > len(records) / 10
    retakes[retakes] = as_close & (np.where(may_shift, upright["zoom"], upright["move"]) < STILL)
    return retakes
