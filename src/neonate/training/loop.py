"""The one training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from time import perf_counter

import torch
from torch import Tensor, nn

from neonate.console import progress
from neonate.development.schedule import State
from neonate.devices import autocast, kernel_search, synchronize
from neonate.errors import DivergedError
from neonate.models.backbone import Backbone
from neonate.models.network import Network
from neonate.recipe.settled import SettledRecipe
from neonate.training.check import verdict
from neonate.training.feed import Epoch
from neonate.training.frozen import fit_head, over_pool, reset_norms
from neonate.training.guessing import Guesses, guess, lesson_from
from neonate.training.history import after_visit, blank_history
from neonate.training.monitor import Monitor
from neonate.training.optimizers import Optimizers, rate_at
from neonate.training.plan import Plan
from neonate.training.pools import Pool, seed_from
from neonate.training.ranks import Ranks
from neonate.training.record import Record
from neonate.training.step import Measures, Stepper

_WORTH_TUNING, _WORTH_COMPILING = 1e14, 2e16  # FLOPs for each distinct kind of step, on a GPU.
_NORM_IMAGES = 384


class Trainer:
    """Takes one phase from `record.step` to its end."""

    def __init__(
        self,
        recipe: SettledRecipe,
        plan: Plan,
        backbone: Backbone,
        record: Record,
        device: torch.device,
        ranks: Ranks,
        head: nn.Module | None = None,
    ) -> None:
        self.recipe, self.plan, self.record = recipe, plan, record
        self.device, self.ranks = device, ranks
        torch.manual_seed(seed_from(recipe.seed, plan.index, 0, 1))
        head = plan.task.build_head(plan.head) if head is None else head
        self.network = Network(backbone, head, plan.task.reads_maps)
        self.network.place(device)
        self.optimizers = Optimizers(self.network, plan.phase.optimizer, recipe.precision)
        self._worth = sum(plan.flops) / max(1, len(set(plan.flops))) * (device.type == "cuda")
        compiled = self._worth > _WORTH_COMPILING if recipe.compile == "auto" else recipe.compile
        self.stepper = Stepper(
            self.network, plan.task, self.optimizers, ranks, recipe.precision, compiled
        )
        self.monitor = Monitor(recipe, plan, self.stepper)
        self._since = 0.0

    def run(self, after_step: Callable[[Trainer], None]) -> None:
        plan, record = self.plan, self.record
        if record.history is None:
            if plan.phase.head == "fitted":
                self._fit_head()
            record.history = blank_history(plan).repeat(2, 1, 1)
        history = record.history = record.history.to(self.device)
        record.tally_sums = record.tally_sums.to(self.device)
        # Dropout on a GPU. On the CPU it is seeded each step, so that resuming is exact.
        torch.manual_seed(seed_from(self.recipe.seed, plan.index, record.step, 3, self.ranks.rank))
        epoch = None
        bar = progress(
            plan.phase.name.capitalize(), sum(plan.flops), sum(plan.flops[: record.step])
        )
        tuning = kernel_search(self._worth > _WORTH_TUNING)
        with bar as advance, tuning:
            self._since = perf_counter()
            for step in range(record.step, plan.steps):
                number, position = divmod(step, plan.steps_per_epoch)
                if epoch is None or position == 0:
                    epoch = self._epoch(number, position, history[0])
                measures = self._learn(step, epoch, position)

                record.step, record.flops = step + 1, record.flops + plan.flops[step]
                record.loss_sum = record.loss_sum + measures.losses.mean()
                record.tally_sums = record.tally_sums + measures.tallies.mean(0)
                if plan.phase.focus < 1 or plan.phase.recall:
                    drawn = epoch.indices(position)
                    history[1, drawn] = after_visit(
                        history[0], drawn, measures.difficulty, measures.answers
                    )
                state, is_last = plan.states[step], record.step == plan.steps
                if is_last or plan.states[step + 1].stage != state.stage:
                    record.filters |= self.monitor.filters(state, len(record.filters))
                if is_last or position + 1 == plan.steps_per_epoch:
                    history[0] = history[1]
                    if plan.phase.reset_norms and (is_last or plan.trust):
                        self._reset_norms(epoch, state)
                    if plan.check is not None and is_last:
                        self._check(plan.check)
                    with self.paused():
                        self._end_epoch(position + 1)
                advance(plan.flops[step])
                after_step(self)

    def _epoch(self, number: int, position: int, history: Tensor) -> Epoch:
        plan, record, first_step = self.plan, self.record, number * self.plan.steps_per_epoch
        if not plan.trust:
            return Epoch(self.recipe, plan, number, history)
        if position == 0:  # Otherwise they came with the checkpoint.
            earlier = Guesses(*record.guesses) if record.guesses else None
            record.guesses = self.ranks.from_leader(
                lambda: tuple(guess(self.network, self.recipe, plan, first_step, earlier))
            )
        lesson = lesson_from(Guesses(*record.guesses), plan, first_step)
        return Epoch(self.recipe, plan, number, history, lesson)

    def _reset_norms(self, epoch: Epoch, state: State) -> None:
        """Take BatchNorm's statistics from plain images, in the shares in which they were drawn.

        Those of augmented images, or of a pool with other shares of the classes, cost accuracy.
        """
        batches = epoch.plain_batches(ceil(_NORM_IMAGES / self.plan.batch_size), state)
        with autocast(self.device, self.recipe.precision):
            reset_norms(self.network, batches)

    def _check(self, pool: Pool) -> None:
        task, record = self.plan.task, self.record

        outputs = self.ranks.from_leader(
            lambda: over_pool(self.network.eval(), pool.on(self.device), self.recipe)
        )
        record.checked.append(task.tallies(outputs, pool.targets))
        if self.plan.trust:
            record.verdict = verdict(task, *record.checked)
            record.check_outputs = outputs

    def _fit_head(self) -> None:
        """This is epoch 0."""
        plan, record, started = self.plan, self.record, perf_counter()
        outputs, evidence = fit_head(self.network, plan, self.recipe)
        record.evidence = None if plan.steps else evidence
        record.seconds += perf_counter() - started
        record.flops += plan.fitting_flops
        targets = plan.pools.training(0).targets.cpu()
        means = (each(outputs, targets).mean(0) for each in (plan.task.losses, plan.task.tallies))
        row = self.monitor.training_row(0, *means)
        record.rows.append(row | {"seconds": round(record.seconds, 3), "flops": record.flops})

    def _learn(self, step: int, epoch: Epoch, position: int) -> Measures:
        """One step. Its measures are of the whole batch, from every rank."""
        plan, ranks, state = self.plan, self.ranks, self.plan.states[step]
        seed = seed_from(self.recipe.seed, plan.index, step, 2, ranks.rank)
        torch.default_generator.manual_seed(seed)
        self.optimizers.set_rate(rate_at(plan.phase.optimizer, step / plan.steps, plan.steps))
        measures = self.stepper(epoch.batch(position, state, ranks.share), state)
        return Measures(*(ranks.whole_batch(each, plan.batch_size) for each in measures))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the training clock. Whatever is then read or saved is known to be finite."""
        synchronize(self.device)
        self.record.seconds += perf_counter() - self._since
        values = [*self.network.parameters(), self.record.loss_sum]
        totals = torch.stack([each.detach().sum().to(self.device) for each in values])
        if not totals.isfinite().all():
            raise DivergedError(
                f"The loss became NaN or infinite by step {self.record.step} of {self.plan.steps}. "
                "Any earlier checkpoint is kept. Start a new run with a lower optimizer.lr."
            )
        yield
        self._since = perf_counter()

    def _end_epoch(self, steps_in_epoch: int) -> None:
        record, monitor = self.record, self.monitor
        means = (each / steps_in_epoch for each in (record.loss_sum, record.tally_sums))
        row = monitor.training_row(record.step, *means)
        row |= {"seconds": round(record.seconds, 3), "flops": record.flops}
        record.rows.append(row | (monitor.evaluation_row(record.step) if self.ranks.leads else {}))
        record.loss_sum, record.tally_sums = torch.zeros(()), torch.zeros(())
        if record.step == self.plan.steps and (examples := monitor.examples()):
            record.examples[self.plan.task.name] = examples
