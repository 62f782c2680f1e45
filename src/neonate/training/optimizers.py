"""The optimisers of a phase, and the learning rate as a function of progress."""

from collections.abc import Callable, Iterable
from math import cos, pi
from typing import Any

import torch
from torch import Tensor, nn

from neonate.models.network import Network
from neonate.recipe.schema import Optimizer
from neonate.recipe.settled import SettledOptimizer


def rate_at(settings: Optimizer, progress: float, steps: int) -> float:
    """The learning rate as a share of its peak."""
    if progress < settings.warmup:
        return min(1.0, (progress + 1 / steps) / settings.warmup)
    if settings.decay == "steps":
        return 0.1 ** sum(progress >= drop - 1e-9 for drop in settings.drops)
    passed = (progress - settings.warmup) / (1 - settings.warmup)
    return 1 - passed if settings.decay == "linear" else (1 + cos(pi * passed)) / 2


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value toward 1, with three of Jordan's Newton-Schulz steps.

    The steps are gathered in one small factor, so the long side is multiplied only twice.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    gram = matrix @ matrix.T
    factor = step = _newton_schulz(gram)
    for _ in range(2):
        gram = step @ gram @ step
        step = _newton_schulz(gram)
        factor = step @ factor
    return factor @ matrix


def _newton_schulz(gram: Tensor) -> Tensor:
    step = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
    step.diagonal().add_(3.4445)
    return step


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, with each weight's norm capped at its first value.

    The rate is the step's size relative to the weight, so it means the same in any network.
    `torch.optim.Muon` takes no convolutions and always computes in bf16.
    """

    def __init__(self, weights: Iterable[Tensor], lr: Tensor, momentum: float, dtype: torch.dtype):
        super().__init__(weights, {"lr": lr, "momentum": momentum})
        self.dtype = dtype
        self.update: Callable[..., None] = _muon_update
        for group in self.param_groups:
            for weight in group["params"]:
                # The floor lets a weight that starts at zero leave it.
                norm = weight.detach().norm().clamp(min=0.05 * len(weight) ** 0.5)
                self.state[weight] = {"velocity": torch.zeros_like(weight), "norm": norm}

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            lr, momentum = group["lr"], group["momentum"]
            for weight in group["params"]:
                if weight.grad is not None:
                    velocity, norm = self.state[weight]["velocity"], self.state[weight]["norm"]
                    self.update(weight, weight.grad, velocity, norm, lr, momentum, self.dtype)


def _muon_update(
    weight: Tensor,
    gradient: Tensor,
    velocity: Tensor,
    norm: Tensor,
    lr: Tensor,
    momentum: float,
    dtype: torch.dtype,
) -> None:
    torch.add(gradient, velocity, alpha=momentum, out=velocity)
    ahead = gradient.add(velocity, alpha=momentum)
    # In channels-last order a kernel is a matrix without a copy.
    matrix = ahead.div_(ahead.norm() + 1e-20).movedim(1, -1).flatten(1).to(dtype)
    step = orthogonalize(matrix).reshape(weight.movedim(1, -1).shape).movedim(-1, 1)
    weight.addcmul_(step, lr * norm, value=-(min(matrix.shape) ** -0.5))
    weight.mul_((norm / weight.norm()).clamp(max=1))


class Optimizers:
    """All of a phase's optimisers as one. Rates are tensors, which a CUDA graph can follow."""

    def __init__(self, network: Network, settings: SettledOptimizer, precision: str) -> None:
        learning = [weight for weight in network.parameters() if weight.requires_grad]
        device, momentum = learning[0].device, settings.momentum

        def group(weights: list[nn.Parameter], lr: Any) -> dict[str, Any]:
            return {"params": weights, "lr": torch.tensor(lr, device=device), "peak": lr}

        def adam(*groups: dict[str, Any]) -> torch.optim.Optimizer:
            return torch.optim.AdamW(
                groups,
                betas=(momentum, 0.999) if settings.name == "adam" else (0.85, 0.99),
                weight_decay=settings.weight_decay,
                fused=True,
                capturable=device.type == "cuda",
            )

        self.parts: list[torch.optim.Optimizer]
        if settings.name == "adam":
            self.parts = [adam(group(learning, settings.lr))]
        elif settings.name == "sgd":
            groups = [group(learning, settings.lr)]
            sgd = torch.optim.SGD(
                groups, momentum=momentum, weight_decay=settings.weight_decay, fused=True
            )
            for weight in learning:  # The fused step cannot add a buffer when a block wakes.
                sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            self.parts = [sgd]
        else:
            layers = (
                each
                for each in network.backbone.modules()
                if isinstance(each, nn.Conv2d | nn.Linear)
            )
            of_layers, of_head = {layer.weight for layer in layers}, set(network.head.parameters())
            matrices = [weight for weight in learning if weight in of_layers]
            head = [weight for weight in learning if weight in of_head]
            rest = [each for each in learning if each not in of_layers and each not in of_head]
            dtype = torch.bfloat16 if precision == "bf16" else torch.float32
            lr = torch.zeros((), device=device)
            self.parts = [
                Muon([group(matrices, settings.lr)], lr, momentum, dtype),  # type: ignore[list-item]
                adam(group(head, settings.head_lr), group(rest, settings.bias_lr)),
            ]

    def set_rate(self, share: float) -> None:
        for part in self.parts:
            for group in part.param_groups:
                group["lr"].fill_(group["peak"] * share)

    def step(self) -> None:
        for part in self.parts:
            part.step()
            part.zero_grad()

    def state(self) -> list[dict[int, Any]]:
        return [part.state_dict()["state"] for part in self.parts]

    def restore(self, states: list[dict[int, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": state})
