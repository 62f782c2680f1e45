"""What a checkpoint holds beside the weights and the optimisers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from neonate.training.plan import Plan


@dataclass
class Record:
    """All that a run has done so far."""

    phase: int = 0
    step: int = 0
    seconds: float = 0.0
    flops: int = 0
    rows: list[dict[str, Any]] = field(default_factory=list)  # One an epoch.
    filters: dict[str, Tensor] = field(default_factory=dict)  # The first layer after each stage.
    examples: dict[str, dict[str, Tensor]] = field(default_factory=dict)  # Pictures, by task.
    # The means of this epoch's steps, added up.
    loss_sum: Tensor = field(default_factory=lambda: torch.zeros(()))
    tally_sums: Tensor = field(default_factory=lambda: torch.zeros(()))
    evidence: Tensor | None = None  # For calibration, if training ended with a fitted head.
    history: Tensor | None = None  # Two of them: at the start of this epoch, and now.
    # With unlabelled images:
    guesses: tuple[Tensor, ...] = ()
    checked: list[Tensor] = field(default_factory=list)  # Tallies, before guesses and after some.
    check_outputs: Tensor | None = None  # For those images, once guesses were learned.
    verdict: dict[str, Any] = field(default_factory=dict)
    start: dict[str, Tensor] = field(default_factory=dict)  # The backbone to fall back to.

    def followed(self, plans: Sequence[Plan]) -> list[Plan]:
        """The plans, as the verdict has left them."""
        return [(self.verdict.get("fell_back") and plan.fallback) or plan for plan in plans]
