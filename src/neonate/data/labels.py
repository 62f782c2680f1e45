"""What a label's text holds, for each way of reading it: "classes", "tags" or a "number"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from neonate.data.items import TAG_SEPARATOR

_MOST_VALUES, _RANGES = 20, 5  # More distinct numbers than the first are cut into ranges.


def names_in(label: str, reading: str) -> list[str]:
    """The classes or tags that a label names."""
    if reading == "tags":
        return label.split(TAG_SEPARATOR) if label else []
    return [label] if reading == "classes" else []


def strata(labels: Sequence[str], reading: str) -> list[str]:
    """For each image, the kind of which a split should hold its share.

    That is its class, its rarest tag, or the range that its number lies in.
    """
    if reading == "classes":
        return list(labels)
    if reading == "tags":
        tags = [names_in(label, reading) for label in labels]
        counts = Counter(tag for each in tags for tag in each)
        return [min(each, key=counts.__getitem__, default="") for each in tags]
    values = np.array(labels, float)
    if len(np.unique(values)) > min(_MOST_VALUES, len(values) / 4):
        values = np.quantile(values, np.linspace(0, 1, _RANGES + 1)[1:-1]).searchsorted(values)
    return list(map(str, values))
