"""What the name of a column, a sheet or a table says about it."""

import re

from neonate.data.items import SPLITS

_ROLES = {
    "path": {"path", "file", "filename", "filepath", "image", "imagepath", "imagename", "img"},
    "id": {"id", "imageid", "imgid", "fileid", "idcode", "name"},
    "label": {"label", "labels", "class", "classname", "category", "target"},
    "tags": {"tag", "tags"},
    "split": {"split", "set", "subset", "partition"},
    "group": {"group", "patient", "subject", "batch"},
}
_ROLE_OF = {heading: role for role, headings in _ROLES.items() for heading in headings}


def role_of(heading: str) -> str | None:
    """`Patient ID` and `patient_no` are both a group, but `class_id` is not the label."""
    plain = re.sub(r"[\W_]", "", heading.lower())
    is_group = re.sub("(id|no|number)$", "", plain) in _ROLES["group"]
    return "group" if is_group else _ROLE_OF.get(plain)


def count_headings(cells: list[str]) -> int:
    return sum(role_of(cell) is not None for cell in cells)


def split_named_in(name: str) -> str | None:
    """The split of `train_labels.csv` or `Test images`."""
    splits = {SPLITS[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLITS}
    return splits.pop() if len(splits) == 1 else None
