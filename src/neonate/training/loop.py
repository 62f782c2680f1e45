"""The one training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import torch
from torch import Tensor

from neonate.console import progress
from neonate.data.items import spread
from neonate.development.masks import masked_kernels
from neonate.development.schedule import State
from neonate.devices import synchronize
from neonate.errors import DivergedError
from neonate.models.backbone import Backbone
from neonate.models.network import Network, centre_crop
from neonate.recipe.schema import Recipe, settled
from neonate.training.feed import Batch, Epoch
from neonate.training.optimizers import Optimizers, rate_at
from neonate.training.plan import Plan
from neonate.training.pools import seed_from
from neonate.training.ranks import Ranks
from neonate.training.step import Stepper

_UNSEEN = 1e6  # The difficulty of an image not yet tried: it goes before all others.
_LIGHT_POINTS, _LIGHT_SHARE = 8, 0.05  # Of epochs evaluated, and of their images to those trained.
_WORTH_TUNING, _WORTH_COMPILING = 1e14, 2e16  # FLOPs for each distinct kind of step, on a GPU.


@dataclass
class Record:
    """All that a run has done so far. With the weights and optimisers, it is the checkpoint."""

    phase: int = 0
    step: int = 0
    seconds: float = 0.0
    flops: int = 0
    rows: list[dict[str, Any]] = field(default_factory=list)  # One an epoch.
    filters: dict[str, Tensor] = field(default_factory=dict)  # The first layer after each stage.
    edge_maps: dict[str, Tensor] = field(default_factory=dict)  # Examples, from an edge phase.
    sums: Tensor | None = None  # This epoch's mean loss and tallies, added over its steps.
    # (2, images, 2): at the start of this epoch and now, each image's difficulty and its visits.
    history: Tensor | None = None


class Trainer:
    """Takes one phase from `record.step` to its end."""

    def __init__(
        self,
        recipe: Recipe,
        plan: Plan,
        backbone: Backbone,
        record: Record,
        device: torch.device,
        ranks: Ranks,
    ) -> None:
        self.recipe, self.plan, self.record = recipe, plan, record
        self.device, self.ranks = device, ranks
        torch.manual_seed(seed_from(recipe.seed, plan.index, 0, 1))
        self.network = Network(backbone, plan.head.build()).place(device)
        self.optimizers = Optimizers(self.network, plan.phase.optimizer, recipe.precision)
        self._worth = sum(plan.flops) / len(set(plan.flops)) * (device.type == "cuda")
        compiled = self._worth > _WORTH_COMPILING if recipe.compile == "auto" else recipe.compile
        self.stepper = Stepper(
            self.network, plan.task, self.optimizers, ranks, recipe.precision, compiled
        )
        self._since = 0.0

    def run(self, after_step: Callable[["Trainer"], None]) -> None:
        plan, record = self.plan, self.record
        if record.history is None:
            record.history = torch.tensor([_UNSEEN, 0.0]).repeat(2, plan.pools.count, 1)
        history = record.history = record.history.to(self.device)
        epoch = None
        with (
            progress(
                plan.phase.name.capitalize(), sum(plan.flops), sum(plan.flops[: record.step])
            ) as advance,
            torch.backends.cudnn.flags(enabled=True, benchmark=self._worth > _WORTH_TUNING),
        ):
            self._since = perf_counter()
            for step in range(record.step, plan.steps):
                number, position = divmod(step, plan.steps_per_epoch)
                if epoch is None or position == 0:
                    epoch = Epoch(self.recipe, plan, number, history[0])
                state = plan.states[step]
                # Dropout's randomness, so that a resumed run repeats an unbroken one.
                seed = seed_from(self.recipe.seed, plan.index, step, 2, self.ranks.rank)
                torch.default_generator.manual_seed(seed)

                self.optimizers.set_rate(
                    rate_at(plan.phase.optimizer, step / plan.steps, plan.steps)
                )
                rows = self.stepper(epoch.batch(position, state, self.ranks.share), state)
                rows = self.ranks.whole_batch(rows, plan.batch_size)

                record.sums = rows.mean(0) + (0 if record.sums is None else record.sums.to(rows))
                if plan.phase.focus < 1:
                    drawn = epoch.indices(position)
                    visits = history[0, drawn, 1] + 1
                    history[1, drawn] = torch.stack([rows[:, -1], visits], 1)
                record.step, record.flops = step + 1, record.flops + plan.flops[step]
                is_last = record.step == plan.steps
                if is_last or plan.states[step + 1].stage != state.stage:
                    self._keep_filters(state)
                if is_last or position + 1 == plan.steps_per_epoch:
                    history[0] = history[1]
                    with self.paused():
                        self._end_epoch(number, position + 1, state)
                advance(plan.flops[step])
                after_step(self)
        self.stepper.finish()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the training clock. Whatever is then read or saved is known to be finite."""
        synchronize(self.device)
        self.record.seconds += perf_counter() - self._since
        values = [*self.network.parameters(), self.record.sums]
        totals = torch.stack([each.detach().sum() for each in values if each is not None])
        if not totals.isfinite().all():
            raise DivergedError(
                f"The loss became NaN or infinite by step {self.record.step} of {self.plan.steps}. "
                "Any earlier checkpoint is kept. Start a new run with a lower optimizer.lr."
            )
        yield
        self._since = perf_counter()

    def _keep_filters(self, state: State) -> None:
        with masked_kernels(self.network.backbone, state.kernel):
            if (filters := self.network.backbone.first_filters()) is not None:
                name = (
                    f"{len(self.record.filters):03} {self.plan.phase.name}, stage {state.stage + 1}"
                )
                self.record.filters[name] = filters[:32].to("cpu", copy=True).contiguous()

    def _end_epoch(self, number: int, steps: int, state: State) -> None:
        plan, record = self.plan, self.record
        assert record.sums is not None
        loss, *tallies = (record.sums / steps).tolist()
        record.sums = None
        alphas = state.growth(len(self.stepper.growth.layers))
        row = {
            "phase": plan.phase.name,
            "epoch": round(record.step / plan.steps_per_epoch, 3)
            if steps < plan.steps_per_epoch
            else number + 1,
            "stage": state.stage + 1,
            "size": state.pixels(settled(self.recipe.size)),
            **{name: getattr(state, name) for name in ("saturation", "contrast", "blur", "months")},
            "growth": " ".join(f"{alpha:.3g}" for alpha in alphas),
            "frozen": state.frozen,
            "kernel": state.kernel,
            "train_loss": loss,
            f"train_{plan.task.metric}": plan.task.score(tallies),
            "seconds": round(record.seconds, 3),
            "flops": record.flops,
        }
        if self.ranks.leads and (most := self._images_to_watch(number)):
            row["eval_loss"], row[f"eval_{plan.task.metric}"] = self._evaluate(most, state)
        record.rows.append(row)
        if plan.phase.task == "edges" and record.step == plan.steps:
            self._keep_edge_maps()

    @torch.no_grad()
    def _keep_edge_maps(self) -> None:
        pool = self.plan.pools.evaluation
        images, true = pool.take(spread(len(pool), 6))
        found = self.network.eval()(images).sigmoid()
        maps = {"image": images, "true edges": true, "predicted": found}
        self.record.edge_maps = {name: each.float().cpu() for name, each in maps.items()}

    def _images_to_watch(self, number: int) -> int:
        """How many evaluation images this epoch's point on the learning curve may cost."""
        plan, monitor = self.plan, self.recipe.monitor
        if self.record.step == plan.steps:
            # The run's own evaluation will supply the last point of the last phase.
            is_final = plan.index + 1 == len(self.recipe.phases) and plan.phase.source == "given"
            return 0 if is_final else 10**9
        if monitor != "light":
            return 10**9 if monitor == "full" else 0
        every = -(-plan.steps // (plan.steps_per_epoch * _LIGHT_POINTS))
        affordable = _LIGHT_SHARE * every * plan.steps_per_epoch * plan.batch_size
        return 0 if (number + 1) % every else int(min(max(affordable, 100), 5000))

    @torch.no_grad()
    def _evaluate(self, most: int, state: State) -> tuple[float, float]:
        """The loss and score on clean images, of the network as far as it has grown."""
        pool, side = self.plan.pools.evaluation, settled(self.recipe.size)
        indices = torch.from_numpy(spread(len(pool), most))
        self.network.eval()
        rows = []
        with (
            masked_kernels(self.network.backbone, state.kernel),
            torch.backends.cudnn.flags(enabled=True, benchmark=False),
        ):
            for part in indices.split(2 * self.plan.batch_size):
                images, targets = pool.take(part)
                flips = torch.zeros_like(part, device=self.device)
                rows.append(self.stepper.measure(Batch(centre_crop(images, side), targets, flips)))
        loss, *tallies = torch.cat(rows).mean(0).tolist()
        return loss, self.plan.task.score(tallies)
