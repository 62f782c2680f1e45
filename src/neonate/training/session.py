"""Running a job's phases in turn, with checkpoints and a clean stop on a signal."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import monotonic, perf_counter
from typing import Any

import torch

from neonate.console import say
from neonate.data.images import spread
from neonate.errors import InputError
from neonate.models.backbone import Backbone
from neonate.models.fast import FastNetwork
from neonate.models.network import Network
from neonate.recipe.settled import SettledRecipe
from neonate.training.loop import Trainer
from neonate.training.plan import Plan
from neonate.training.ranks import Ranks
from neonate.training.record import Record

CHECKPOINT_SECONDS = 30.0
Checkpoint = dict[str, Any]


def train_phases(
    recipe: SettledRecipe,
    plans: Sequence[Plan],
    backbone: Backbone,
    device: torch.device,
    ranks: Ranks,
    checkpoint: Checkpoint | None,
    save: Callable[[Checkpoint], None],
    log: Callable[[list[dict[str, Any]]], None],
) -> tuple[Network, Record]:
    """`save` gets a checkpoint now and then, and at the end. `log` gets the metrics so far."""
    if min(plan.batch_size for plan in plans) < 2 * ranks.count:
        raise InputError(f"batch_size must be at least 2 for each of the {ranks.count} processes.")
    record = Record(**checkpoint["record"]) if checkpoint else Record()
    if not checkpoint and recipe.init == "none" and isinstance(backbone, FastNetwork):
        started, pool = perf_counter(), plans[0].pools.training(0)
        sample = spread(len(pool), max(16, 2**20 // plans[0].pools.spec.size.area))
        backbone.to(device).stem.fit(pool.take(sample)[0])
        record.seconds += perf_counter() - started
    saved_at = monotonic()

    def after_step(trainer: Trainer) -> None:
        nonlocal saved_at
        log(record.rows)
        is_end = record.step == trainer.plan.steps and record.phase == len(plans) - 1
        if ranks.leads and (signals or is_end or monotonic() - saved_at > CHECKPOINT_SECONDS):
            with trainer.paused():
                weights, optimizers = trainer.network.state_dict(), trainer.optimizers.state()
                save({"record": vars(record), "network": weights, "optimizers": optimizers})
            saved_at = monotonic()
        if signals:
            raise KeyboardInterrupt

    # One rank cannot stop between steps without the others, so those stop at once.
    with (
        _deferred_signals(ranks.count == 1) as signals,
        torch.random.fork_rng(devices=[]),
        # Streams and graphs belong to the current card, whichever the tensors are on.
        torch.cuda.device(device) if device.type == "cuda" else nullcontext(),
    ):
        head = None
        for number in range(record.phase, len(plans)):
            if number > record.phase:
                record.phase, record.step, record.history = number, 0, None
            plan = _next_plan(plans, record, backbone)
            head = head if plan.keeps_head else None
            trainer = Trainer(recipe, plan, backbone, record, device, ranks, head)
            head = trainer.network.head
            if checkpoint:
                trainer.network.load_state_dict(checkpoint["network"])
                trainer.optimizers.restore(checkpoint["optimizers"])
                checkpoint = None
            try:
                trainer.run(after_step)
            finally:
                trainer.stepper.finish()
            plan.pools.release()
    return trainer.network, record


def _next_plan(plans: Sequence[Plan], record: Record, backbone: Backbone) -> Plan:
    """A fallback starts from the backbone as it was before the first of the checked phases."""
    planned, plan = plans[record.phase], record.followed(plans)[record.phase]
    if plan.check is not None and not record.start:
        record.start = {name: x.to("cpu", copy=True) for name, x in backbone.state_dict().items()}
    if planned.fallback and record.start:
        if plan is not planned:
            say("The guesses did harm, so the run starts again with the labels alone.")
            backbone.load_state_dict(record.start)
        record.start = {}
    return plan


@contextmanager
def _deferred_signals(enabled: bool) -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM, to stop after the step in hand. A second signal stops at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    can_handle = enabled and threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if can_handle else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt
