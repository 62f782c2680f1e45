"""The versions of a run's files, and how an older one is brought up to date as it is read.

Recipes have theirs in `recipe/formats.py`.
"""

from typing import Any

FORMAT = 2


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    if config["format"] > 1:
        return config
    side = config["preprocessing"]["size"]
    shape = {"channels": 3, "height": side, "width": side}
    return config | {
        "task": "classes",
        "task_settings": {} if config["classes"] else None,
        "preprocessing": shape | config["preprocessing"],
    }


def upgraded_checkpoint(checkpoint: dict[str, Any], tasks: list[str]) -> dict[str, Any]:
    """`tasks` are those of the run's phases."""
    record = checkpoint["record"]
    if "sums" in record:
        maps, sums = record.pop("edge_maps"), record.pop("sums")
        record["examples"] = {"edges": maps} if maps else {}
        if sums is not None:
            tallies = sums[1:] if tasks[record["phase"]] == "edges" else sums[1:2]
            record |= {"loss_sum": sums[0], "tally_sums": tallies}
    return checkpoint
