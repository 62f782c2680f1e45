"""The unlabelled images that a run may learn from: none that is, or is akin to, a scored one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from neonate.data.images import Images
from neonate.data.items import UNLABELLED, Item, Listing, Skipped
from neonate.data.prepare import Prepared
from neonate.data.sources.file_names import group_in_path
from neonate.data.survey import Survey
from neonate.errors import InputError, some
from neonate.recipe.schema import Recipe


@dataclass(frozen=True)
class Candidates:
    """Listed, and not yet decoded."""

    items: list[Item]
    left_out: int  # As they are scored, or are or may be of a scored group.

    @classmethod
    def among(
        cls, offered: Sequence[Item], listing: Listing, data: Prepared, recipe: Recipe
    ) -> Candidates:
        """Of the items with one path, the first counts."""
        items = list({item.path: item for item in reversed(offered)}.values())
        if pattern := recipe.data.group_pattern:
            items = [replace(item, group=group_in_path(pattern, item.path)) for item in items]
        labelled = {item.path for item in data.train.items}
        items = [replace(x, label="", split=UNLABELLED) for x in items if x.path not in labelled]
        if data.is_scored_by_folds:
            return cls(items, 0)
        scored = {item.path for item in data.evaluation.images.items}
        # From the listing, as a survey hides the names of patients' groups.
        groups = {item.group for item in listing.items if item.path in scored} - {""}
        safe = [item for item in items if item.group not in groups]
        # Images in memory are only numbered. Their hashes will tell.
        safe = [item for item in safe if callable(item.source) or item.path not in scored]
        if groups and not recipe.unlabelled.new_groups:
            _check_some_have(items, "group")
            safe = [item for item in safe if item.group]
        return cls(safe, len(items) - len(safe))


@dataclass(frozen=True)
class Unlabelled:
    images: Images
    signatures: np.ndarray
    offered: int
    left_out: int  # Scored images, their copies, and those of a scored or unknown group.
    unreadable: list[Skipped]

    @classmethod
    def sampled(
        cls, candidates: Candidates, most: int, data: Prepared, recipe: Recipe
    ) -> Unlabelled:
        """No more than `most` are ever read. Their order is by content, so it tells no class."""
        listed = sorted(candidates.items, key=lambda item: item.path)
        chosen = np.sort(np.random.default_rng(recipe.seed).permutation(len(listed))[:most])
        survey = Survey.of([listed[index] for index in chosen], data.spec, recipe.data, data.scored)
        safe = survey.images.where(lambda item: survey.seen.isdisjoint(item.identities))
        if any(row["patient"] for row in data.scored.rows) and not recipe.unlabelled.new_groups:
            _check_some_have(survey.images.items, "patient")
            safe = safe.where(lambda item: bool(item.patient))
        labelled = {item.pixel_hash for item in data.train.items}
        distinct = {item.pixel_hash: index for index, item in enumerate(safe.items)}
        fresh = sorted(distinct.keys() - labelled)
        images = safe.select([distinct[key] for key in fresh])
        signatures = survey.signatures_of(images)
        left_out = candidates.left_out + len(survey.images) - len(safe)
        offered = len(listed) + candidates.left_out
        return cls(images, signatures, offered, left_out, survey.decoded.unreadable)


def _check_some_have(items: Sequence[Item], kind: Literal["group", "patient"]) -> None:
    if items and not any(getattr(item, kind) for item in items):
        raise InputError(
            f"The labelled images name their {kind}, and unlabelled ones such as "
            f"{some([items[0].path])} do not, so they could be of a scored {kind}. Name it in the "
            "same way, in a table by rows with an empty label. If none is of a scored one, add "
            "--set unlabelled.new_groups=true."
        )
