"""A run with every setting settled and every check made, before anything is trained."""

from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import nn

from neonate.data.prepare import Prepared
from neonate.data.unlabelled import Unlabelled
from neonate.models.backbone import Backbone
from neonate.models.network import OWN_MODULE, Architecture
from neonate.recipe.settled import SettledRecipe
from neonate.runs.classifier import preprocessing_of
from neonate.runs.formats import FORMAT
from neonate.runs.start import Start
from neonate.tasks.base import LabelTask
from neonate.training.plan import Plan


@dataclass(frozen=True)
class Job:
    name: str
    recipe: SettledRecipe
    data: Prepared | None
    device: torch.device
    architecture: Architecture
    backbone: Backbone
    start: Start
    start_hash: str | None
    plans: list[Plan]
    unlabelled: Unlabelled | None = None
    folds: list[Job] = field(default_factory=list)  # The runs that give this one its score.

    @property
    def own_module(self) -> nn.Module | None:
        """The caller's, which no file can rebuild."""
        return self.backbone.get_submodule("module") if self.recipe.model == OWN_MODULE else None

    @property
    def flops(self) -> int:
        return sum(sum(plan.flops) + plan.fitting_flops for plan in self.plans) + sum(
            each.flops for each in self.folds
        )

    @property
    def config(self) -> dict[str, Any]:
        """The content of `config.json`."""
        last = self.plans[-1]
        generates = any(plan.pools.is_generated for plan in self.plans)
        return {
            "format": FORMAT,
            "architecture": asdict(self.architecture) | {"size": self.recipe.size},
            "head": asdict(last.head),
            "task": last.phase.task,
            "task_settings": last.task.settings() if isinstance(last.task, LabelTask) else None,
            "classes": self.data.classes if self.data else [],
            "views": self.recipe.views,
            "preprocessing": preprocessing_of(last.pools.spec),
            "init_hash": self.start_hash,
            # Each kind of device draws other catalogues from the same seed.
            "generated_on": self.device.type if generates else None,
            "edges_hash": "".join(plan.pools.fingerprint for plan in self.plans) or None,
        }
