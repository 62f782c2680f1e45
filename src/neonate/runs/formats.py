"""The versions of a run's files, and how an older one is brought up to date as it is read."""

from typing import Any

FORMAT = 2


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    if config.get("format") != 1 or "preprocessing" not in config:
        return config
    side = config["preprocessing"]["size"]
    shape = {"channels": 3, "height": side, "width": side}
    return config | {
        "task": "classes",
        "task_settings": {} if config.get("classes") else None,
        "preprocessing": shape | config["preprocessing"],
    }
