"""What is noted during a phase for the curves and pictures. None of it affects training."""

from math import ceil
from typing import Any

import torch
from torch import Tensor

from neonate.data.images import spread
from neonate.development.masks import masked_kernels
from neonate.development.schedule import State
from neonate.devices import kernel_search
from neonate.models.network import centre_crop
from neonate.recipe.settled import SettledRecipe
from neonate.training.feed import Batch
from neonate.training.plan import Plan
from neonate.training.step import Stepper

_ALL = 10**9
# A light monitor evaluates this many epochs, on this share of as many images as were trained on.
_LIGHT_POINTS, _LIGHT_SHARE = 8, 0.05


class Monitor:
    def __init__(self, recipe: SettledRecipe, plan: Plan, stepper: Stepper) -> None:
        self.recipe, self.plan, self.stepper = recipe, plan, stepper
        self.network, self.size = stepper.network, recipe.input_size

    def training_row(self, steps_done: int, loss: Tensor, tallies: Tensor) -> dict[str, Any]:
        """The state at an epoch's last step, with the epoch's mean loss and score."""
        plan, state = self.plan, self.plan.states[steps_done - 1] if steps_done else State()
        whole_epochs, rest = divmod(steps_done, plan.steps_per_epoch)
        alphas = state.growth(len(self.stepper.growth.layers))
        return {
            "phase": plan.phase.name,
            "epoch": round(steps_done / plan.steps_per_epoch, 3) if rest else whole_epochs,
            "stage": state.stage + 1,
            "size": self.size.times(state.size).written,
            **{name: getattr(state, name) for name in ("saturation", "contrast", "blur", "months")},
            **{f"own_{name}": value for name, value in state.own.items()},
            "growth": " ".join(f"{alpha:.3g}" for alpha in alphas),
            "frozen": state.frozen,
            "kernel": state.kernel,
            **self._scores("train", loss, tallies),
        }

    @torch.no_grad()
    def evaluation_row(self, steps_done: int) -> dict[str, float]:
        """The loss and score on clean images, of the network as far as it has grown."""
        if not (most := self._images_to_watch(steps_done)):
            return {}
        plan, pool, parts = self.plan, self.plan.pools.evaluation, []
        self.network.eval()
        with (
            masked_kernels(self.network.backbone, plan.states[steps_done - 1].kernel),
            kernel_search(False),
        ):
            for part in torch.from_numpy(spread(len(pool), most)).split(2 * plan.batch_size):
                images, targets = pool.take(part)
                flips = torch.zeros_like(part, device=images.device)
                batch = Batch(
                    centre_crop(images, self.size), targets, flips, torch.empty(len(part), 0)
                )
                parts.append(self.stepper.measure(batch))
        loss = torch.cat([each.losses for each in parts]).mean()
        return self._scores("eval", loss, torch.cat([each.tallies for each in parts]).mean(0))

    def filters(self, state: State, number: int) -> dict[str, Tensor]:
        """Some of the first layer's filters, under a name that sorts by `number`."""
        with masked_kernels(self.network.backbone, state.kernel):
            if (filters := self.network.backbone.first_filters()) is None:
                return {}
            name = f"{number:03} {self.plan.phase.name}, stage {state.stage + 1}"
            return {name: filters[:32].to("cpu", copy=True).contiguous()}

    @torch.no_grad()
    def examples(self) -> dict[str, Tensor]:
        task = self.plan.task
        if not task.reads_maps:
            return {}
        pool = self.plan.pools.evaluation
        images, targets = pool.take(spread(len(pool), 6))
        rows = task.examples(images, targets, self.network.eval()(images))
        return {caption: each.float().cpu() for caption, each in rows.items()}

    def _scores(self, split: str, loss: Tensor, tallies: Tensor) -> dict[str, float]:
        task = self.plan.task
        return {
            f"{split}_loss": loss.item(),
            f"{split}_{task.metric.key}": task.score(tallies.tolist()),
        }

    def _images_to_watch(self, steps_done: int) -> int:
        plan, monitor = self.plan, self.recipe.monitor
        if steps_done == plan.steps:
            # The run's own evaluation will supply the last point of the last phase.
            is_final = plan.phase.name == self.recipe.phases[-1].name
            return 0 if is_final and plan.phase.source == "given" else _ALL
        if monitor != "light":
            return _ALL if monitor == "full" else 0
        interval = ceil(plan.steps / plan.steps_per_epoch / _LIGHT_POINTS) * plan.steps_per_epoch
        affordable = round(_LIGHT_SHARE * interval * plan.batch_size)
        return 0 if steps_done % interval else min(max(affordable, 100), 5000)
