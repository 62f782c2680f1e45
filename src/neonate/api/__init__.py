"""The verbs. Each imports what it needs, so that a quick one starts quickly.

`settings` maps dotted recipe settings to values, as `--set` does. Any other keyword of a verb that
reads data is one of the data settings: `per_class`, `classes`, `label_pattern`, `group_pattern`,
`label_column` or `group_column`.
"""

from neonate.api.inspection import audit, embed, explain, suggest
from neonate.api.studies import compare, reproduce
from neonate.api.trained import evaluate, export, load, predict, probe
from neonate.api.training import pretrain, preview, recipes, train

__all__ = [
    "audit",
    "compare",
    "embed",
    "evaluate",
    "explain",
    "export",
    "load",
    "predict",
    "pretrain",
    "preview",
    "probe",
    "recipes",
    "reproduce",
    "suggest",
    "train",
]
