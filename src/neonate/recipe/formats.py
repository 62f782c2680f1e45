"""The version of a saved recipe, and how an older one is brought up to date as it is read."""

from pathlib import Path
from typing import Any

from neonate.errors import InputError

FORMAT = 2
# Format 1 has no number. It is told from a recipe written by hand by spelling out all of these.
_ALWAYS_SAVED = {"description", "model", "init", "seed", "size", "margin", "views", "precision"}
_ALWAYS_SAVED |= {"compile", "monitor", "tensorboard", "network", "data", "phases"}
_IMPLIED_BY_FORMAT_1: dict[str, dict[str, Any]] = {
    "data": {"rules": 1, "copies": "exact"},
    "network": {"pool": "last", "colours": [1, 2, 3]},
    "unlabelled": {"views": 0},
}


def upgraded_recipe(table: dict[str, Any], path: Path) -> dict[str, Any]:
    version = table.pop("format", 1 if table.keys() >= _ALWAYS_SAVED else FORMAT)
    if version not in range(1, FORMAT + 1):
        raise InputError(f"Recipe '{path}' is of format {version}. Upgrade neonate to read it.")
    if version == 1:
        table = {"channels": 3, "calibrate": False} | table
        for name, implied in _IMPLIED_BY_FORMAT_1.items():
            if isinstance(written := table.get(name, {}), dict):
                table[name] = implied | written
        table.setdefault("head", "random")
        if table.get("init") == "developmental":
            table["init"] = "developmental-1"
    return table
