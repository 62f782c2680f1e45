"""A first decoding of every image, which finds what is unreadable, deep, or a copy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neonate.console import say
from neonate.data.decoded_sets import DecodedSet, decode_all
from neonate.data.decoding import digest, fit_levels
from neonate.data.families import Seen, with_copies_marked
from neonate.data.images import Images
from neonate.data.items import Item, Skipped
from neonate.errors import InputError
from neonate.recipe.schema import DataSettings
from neonate.spec import ImageSpec, Levels

MOST_UNREADABLE = 0.05


@dataclass(frozen=True)
class Survey:
    images: Images  # With their hashes, pictures and patients.
    seen: set[str]  # The identities of what an earlier model has learned from.
    decoded: DecodedSet

    @classmethod
    def of(
        cls, items: Sequence[Item], spec: ImageSpec, settings: DataSettings, earlier: Seen
    ) -> Survey:
        decoded = decode_all(items, spec)
        check_readable(decoded.unreadable, len(items))
        signatures = decoded.signatures if settings.copies == "near" else None
        return cls(*with_copies_marked(_with_patients(decoded), signatures, earlier), decoded)

    def signatures_of(self, images: Images) -> np.ndarray:
        return self.decoded.signatures[images.rows]

    def has_deep(self, images: Images) -> bool:
        return not self.decoded.extents.keys().isdisjoint(images.rows.tolist())

    def levels_for(self, images: Images) -> Levels:
        extents = self.decoded.extents
        pairs = zip(images.rows.tolist(), images.items, strict=True)
        deep = [(extents[row], item) for row, item in pairs if row in extents]
        # Among 8-bit pictures, and as arrays, deep values keep the meaning of their bit depth.
        stretch = sum(not callable(item.source) for _, item in deep) > len(images) / 2
        return fit_levels([extent for extent, _ in deep], stretch)


def check_readable(unreadable: Sequence[Skipped], total: int) -> None:
    if len(unreadable) > MOST_UNREADABLE * total:
        examples = "; ".join(f"'{each.path}': {each.reason}" for each in unreadable[:3])
        raise InputError(
            f"{len(unreadable)} of {total} images are unreadable, which is over "
            f"{MOST_UNREADABLE:.0%}. Repair or remove them. The first: {examples}."
        )


def _with_patients(decoded: DecodedSet) -> Images:
    """A DICOM file's patient is a group too. The name of its other group may be the patient's."""
    images, patients = decoded.images, decoded.patients
    pairs = list(zip(images.items, map(patients.get, images.rows.tolist()), strict=True))
    training = [patient for item, patient in pairs if item.split == "train" and patient]
    if len(training) > 1 and len(set(training)) == 1:
        say("All the scans have one patient id, so it cannot group them. See --group-pattern.")
        return images
    items = [
        replace(item, patient=patient, group=item.group and digest(ascii(item.group).encode())[:16])
        if patient
        else item
        for item, patient in pairs
    ]
    return replace(images, items=items)
