"""One optimiser step: plain, or on a GPU compiled and replayed from a CUDA graph."""

import gc
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from neonate.development.growth import Growth
from neonate.development.masks import masked_kernels
from neonate.development.schedule import State
from neonate.devices import autocast
from neonate.models.backbone import OwnModule
from neonate.models.network import Network
from neonate.tasks.base import Task
from neonate.training.feed import Batch
from neonate.training.history import with_recall
from neonate.training.optimizers import Muon, Optimizers
from neonate.training.ranks import Ranks


class Measures(NamedTuple):
    """What a pass over a batch finds. Each field has a row an image."""

    losses: Tensor
    tallies: Tensor
    difficulty: Tensor
    answers: Tensor  # A probability a class. Without `recall` it has no columns.


class Stepper:
    def __init__(
        self,
        network: Network,
        task: Task,
        optimizers: Optimizers,
        ranks: Ranks,
        precision: str,
        compiled: bool,
    ) -> None:
        self.network, self.task, self.optimizers = network, task, optimizers
        self.ranks, self.precision = ranks, precision
        self.growth = Growth(network.backbone, network.backbone.blocks())
        self._structure: object = None
        self._wrapped: nn.Module = network
        self._measure: Callable[[Batch], Measures] = self.measure
        if compiled:
            # Each size and structure is compiled once.
            torch._dynamo.config.recompile_limit = max(torch._dynamo.config.recompile_limit, 128)
            self._measure = torch.compile(self.measure, dynamic=False)
            for part in optimizers.parts:
                if isinstance(part, Muon):
                    part.update = torch.compile(part.update, dynamic=False)
        on_cuda = next(network.parameters()).is_cuda
        can_record = on_cuda and ranks.count == 1 and network.backbone.recordable
        self._graphs = _Graphs() if can_record else None

    def __call__(self, batch: Batch, state: State) -> Measures:
        """Learn from the batch."""
        structure = self.growth.structure(state)
        if structure != self._structure or not self.network.training:
            self.network.train()
            self.growth.apply(state)
        else:
            self.growth.fade(state)
        if structure != self._structure and self.ranks.count > 1:
            self._unwrap()
            self._wrapped = self.ranks.wrap(
                self.network, isinstance(self.network.backbone, OwnModule)
            )
        self._structure = structure

        def learn(batch: Batch) -> Measures:
            with masked_kernels(self.network.backbone, state.kernel):
                measures = self._measure(batch)
                measures.losses.mean().backward()
                self.optimizers.step()
            return measures._replace(losses=measures.losses.detach())

        if self._graphs is None:
            return learn(batch)
        return self._graphs.run((batch.images.shape, structure, state.kernel), learn, batch)

    def finish(self) -> None:
        """Leave the network whole, and free for the next phase."""
        self.growth.apply(State())
        self._unwrap()

    def _unwrap(self) -> None:
        if self._wrapped is not self.network:
            self._wrapped = self.network
            gc.collect()  # DDP's hooks and threads go only when its wrapper does.

    def measure(self, batch: Batch) -> Measures:
        model = self._wrapped if self.network.training else self.network
        with autocast(batch.images.device, self.precision):
            outputs = model(batch.images, batch.flips)
        losses = self.task.losses(outputs, batch.targets)
        found, answers = outputs.detach(), batch.answers
        if answers.shape[1]:
            losses, answers = with_recall(losses, outputs, answers), found.softmax(1)
        tallies = self.task.tallies(found, batch.targets)
        return Measures(losses, tallies, self.task.difficulty(found, batch.targets), answers)


class _Graphs:
    """A small network's step is mostly kernel launches. A recorded step is launched once."""

    def __init__(self) -> None:
        self._stream = torch.cuda.Stream()
        self._memory = torch.cuda.graph_pool_handle()  # Shared: a result is used before the next.
        self._warm: set[object] = set()
        self._recorded: dict[object, tuple[torch.cuda.CUDAGraph, Batch, Measures]] = {}

    def run(self, key: object, learn: Callable[[Batch], Measures], batch: Batch) -> Measures:
        if key not in self._recorded:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                # A first plain step picks the kernels and makes the optimiser's state.
                first = None if key in self._warm else learn(batch)
                if first is None:
                    self._record(key, learn, batch)
            torch.cuda.current_stream().wait_stream(self._stream)
            self._warm.add(key)
            if first is not None:
                return first
        graph, inputs, measures = self._recorded[key]
        for recorded, new in zip(inputs, batch, strict=True):
            recorded.copy_(new)
        graph.replay()
        return measures

    def _record(self, key: object, learn: Callable[[Batch], Measures], batch: Batch) -> None:
        inputs = Batch(*(each.clone() for each in batch))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory, self._stream):
            measures = learn(inputs)
        self._recorded[key] = graph, inputs, measures
