"""Saving and reading which images a run has learned from, so that none of them is ever scored."""

import re
from collections.abc import Sequence

import numpy as np
import torch

from neonate.data.families import IDENTITY_COLUMNS, Seen
from neonate.errors import InputError
from neonate.files import write_csv
from neonate.runs.run import IMAGES, INHERITED, SIGNATURES, Run

_HASH = re.compile("[0-9a-f]{64}")


def save_seen(run: Run, inherited: Seen, signatures: Sequence[np.ndarray]) -> None:
    """The run's own images are in `images.csv`; `signatures` are theirs."""
    if inherited.rows:
        write_csv(run / INHERITED, IDENTITY_COLUMNS, inherited.rows)
    every = np.concatenate([inherited.signatures, *signatures])
    if len(every):
        run.save_weights({"signatures": torch.from_numpy(every)}, SIGNATURES)


def seen_by(run: Run) -> Seen:
    """The images of this run, and of every run behind its starting weights."""
    rows = [row for row in _checked(run, IMAGES) if row.get("split") in ("train", "unlabelled")]
    counts = ("train_images", "unlabelled_images")
    if run.is_finished and len(rows) != sum(run.summary.get(key, 0) for key in counts):
        raise InputError(f"'{run / IMAGES}' was edited: it does not list every training image.")
    if run.has(INHERITED):
        rows += _checked(run, INHERITED)
    if not run.has(SIGNATURES):
        return Seen(rows)
    return Seen(rows, run.weights(SIGNATURES)["signatures"].numpy())


def _checked(run: Run, name: str) -> list[dict[str, str]]:
    """Format 1 has no checksums, so the cells themselves are checked too."""
    rows = run.table(name)
    for row in rows:
        hashes = row.get("hash", ""), row.get("pixel_hash", "")
        if "group" not in row or not all(map(_HASH.fullmatch, hashes)):
            raise InputError(
                f"'{run / name}' is damaged or was edited: it lacks an image's hashes."
            )
    return rows
