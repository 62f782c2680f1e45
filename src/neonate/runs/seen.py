"""Saving and reading which images a run has learned from, so that none of them is ever scored."""

import re

import numpy as np
import torch

from neonate.data.families import IDENTITY_COLUMNS, Seen
from neonate.data.items import UNLABELLED
from neonate.errors import InputError
from neonate.files import write_csv
from neonate.runs.run import IMAGES, INHERITED, SIGNATURES, Run

_HASH = re.compile("[0-9a-f]{64}")


def save_seen(
    run: Run, inherited: Seen, labelled: np.ndarray | None, pool: np.ndarray | None
) -> None:
    """The run's own images are in `images.csv`; `labelled` and `pool` are their signatures."""
    if inherited.rows:
        write_csv(run / INHERITED, (*IDENTITY_COLUMNS, "split"), inherited.rows)
    every = np.concatenate([x for x in (inherited.signatures, labelled, pool) if x is not None])
    numbers = range(len(every) - (0 if pool is None else len(pool)), len(every))
    unlabelled = torch.tensor([*inherited.unlabelled, *numbers], dtype=torch.int64)
    if len(every):
        run.save_weights(
            {"signatures": torch.from_numpy(every), UNLABELLED: unlabelled}, SIGNATURES
        )


def seen_by(run: Run) -> Seen:
    """The images of this run, and of every run behind its starting weights."""
    rows = [row for row in _checked(run, IMAGES) if row.get("split") in ("train", UNLABELLED)]
    counts = ("train_images", "unlabelled_images")
    if run.is_finished and len(rows) != sum(run.summary.get(key, 0) for key in counts):
        raise InputError(f"'{run / IMAGES}' was edited: it does not list every training image.")
    if run.has(INHERITED):
        rows += _checked(run, INHERITED)
    if not run.has(SIGNATURES):
        return Seen(rows)
    saved = run.weights(SIGNATURES)
    return Seen(rows, saved["signatures"].numpy(), tuple(saved[UNLABELLED].tolist()))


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
