"""Started by torchrun: the command, with a check after each step that the ranks agree."""

import sys

import torch
from torch import distributed

from neonate.cli import main
from neonate.training.step import Stepper

step = Stepper.__call__


def checked(self, batch, state):
    measures = step(self, batch, state)
    ours = torch.cat([weight.detach().flatten() for weight in self.network.parameters()])
    both = [torch.empty_like(ours), torch.empty_like(ours)]
    distributed.all_gather(both, ours)
    assert torch.equal(*both), f"the ranks differ in stage {state.stage}"
    print(f"agree in stage {state.stage} on {len(measures.losses)} images", file=sys.stderr)
    return measures


if __name__ == "__main__":
    Stepper.__call__ = checked
    main()
