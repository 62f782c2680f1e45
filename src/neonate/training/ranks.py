"""Training on several processes, as started by torchrun. One process is a group too."""

import atexit
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

# Ranks wait while one decodes or evaluates. torchrun itself stops them all if one fails.
_PATIENCE = timedelta(days=2)


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1

    @classmethod
    def join(cls, device: torch.device) -> Ranks:
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        if not distributed.is_initialized():
            # Imported later, this keeps the group alive, and its threads can abort the exit.
            import_module("torch.distributed.nn")
            if device.type == "cuda":
                torch.cuda.set_device(device)
            distributed.init_process_group(
                "nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE
            )
            atexit.register(distributed.destroy_process_group)
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def leads(self) -> bool:
        """The first rank alone evaluates and writes, so each image is counted once."""
        return self.rank == 0

    @property
    def share(self) -> slice:
        """This rank's part of each batch."""
        return slice(self.rank, None, self.count)

    def from_leader[T](self, compute: Callable[[], T]) -> T:
        """Computed by the first rank alone, while the others wait for it."""
        box: list[Any] = [compute() if self.leads else None]
        if self.count > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def whole_batch(self, rows: Tensor, batch_size: int) -> Tensor:
        """Every rank's rows, in the batch's order."""
        if self.count == 1:
            return rows
        whole = rows.new_zeros(batch_size, *rows.shape[1:])
        whole[self.share] = rows
        if whole.numel():
            distributed.all_reduce(whole)
        return whole

    def wrap(self, network: nn.Module, may_skip_parameters: bool) -> nn.Module:
        """DDP averages only the parameters that learn now: wrap again when those change."""
        return DistributedDataParallel(network, find_unused_parameters=may_skip_parameters)
