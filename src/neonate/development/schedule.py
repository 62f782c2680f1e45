"""Development as a pure function of training progress."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf
from typing import Any, Literal, get_args

Factor = Literal["size", "saturation", "contrast", "blur", "months"]
Switch = Literal[Factor, "grown", "fade", "frozen", "kernel"]
Kernel = Literal["centre", "alternating", "full"]

_SIZE_STEPS = 16  # A gliding size moves in steps, as each new tensor shape has a set-up cost.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Stage:
    """One period of development. Whatever is left out is mature."""

    length: float = 1.0  # In any unit: only its share of all the stages' lengths counts.
    size: float = 1.0  # Share of the full image side.
    saturation: float = 1.0
    contrast: float = 1.0
    blur: float = 0.0  # Gaussian sigma, in pixels of the stage's image.
    months: float | None = None  # See as a child of this age does.
    grown: float = 1.0  # Share of the model's growable layers that are awake.
    fade: float = 0.0  # How long the newly woken layers take to fade in, in the unit of `length`.
    frozen: int = 0  # How many of the first blocks have stopped learning.
    kernel: Kernel = "full"
    scratch_only: bool = False  # A run that starts from weights has outgrown this stage.
    own: dict[str, float] = field(default_factory=dict, hash=False)  # For your own retina.

    def __post_init__(self) -> None:
        for name in ("length", "size"):
            if not 0 < getattr(self, name) < inf:
                raise ValueError(f"{name} must be greater than 0")
        limits = dict.fromkeys(("size", "saturation", "contrast", "grown"), 1.0)
        limits |= {"blur": 100, "months": 1200, "fade": self.length, "frozen": 1000}
        for name, limit in limits.items():
            value = getattr(self, name)
            if value is not None and not 0 <= value <= limit:
                raise ValueError(f"{name} must be between 0 and {limit:g}, not {value:g}")


@dataclass(frozen=True)
class State:
    """What the network sees and is at one moment. `State()` is the adult."""

    stage: int = 0
    size: float = 1.0
    saturation: float = 1.0
    contrast: float = 1.0
    blur: float = 0.0
    months: float | None = None
    settled: float = 1.0  # Share of the growable layers that were awake before this stage.
    grown: float = 1.0
    alpha: float = 1.0  # How far the layers between `settled` and `grown` have faded in.
    frozen: int = 0
    kernel: Kernel = "full"
    own: dict[str, float] = field(default_factory=dict, hash=False)

    def pixels(self, full_side: int) -> int:
        return max(1, round(self.size * full_side))

    def growth(self, layers: int) -> tuple[float, ...]:
        """Each growable layer's alpha, first to last, in a model that has `layers` of them."""
        settled, awake = round(self.settled * layers), round(self.grown * layers)
        return (1.0,) * settled + (self.alpha,) * (awake - settled) + (0.0,) * (layers - awake)


@dataclass(frozen=True)
class Schedule:
    stages: tuple[Stage, ...] = (Stage(),)
    smooth: tuple[str, ...] = ()  # These glide from each stage's value to the next one's.
    off: tuple[str, ...] = ()  # These stay mature, whatever the stages say.
    # Where each step's input comes from: the present stage, any stage, or any stage so far.
    order: Literal["developmental", "random", "replay"] = "developmental"

    def __post_init__(self) -> None:
        if all(stage.scratch_only for stage in self.stages):
            raise ValueError("stages must hold at least one stage that is not scratch_only")
        if any(after.scratch_only > before.scratch_only for before, after in pairwise(self.stages)):
            raise ValueError("scratch_only stages must come first")
        if any(after.grown < before.grown for before, after in pairwise(self.stages)):
            raise ValueError("grown must not fall from one stage to the next")
        if "months" in self.smooth and any(stage.months is None for stage in self.stages):
            raise ValueError("smooth months need months in every stage")
        everywhere = set.intersection(*(set(stage.own) for stage in self.stages))
        for setting, names, valid in (
            ("smooth", self.smooth, [*get_args(Factor), *everywhere]),
            ("off", self.off, [*get_args(Switch), *self.own_names]),
        ):
            if wrong := [name for name in names if name not in valid]:
                (nearest,) = get_close_matches(wrong[0], valid, 1, 0)
                raise ValueError(f"{setting} cannot hold '{wrong[0]}'. Did you mean '{nearest}'?")
        if taken := [name for name in self.own_names if hasattr(Stage(), name)]:
            raise ValueError(f"own cannot hold '{taken[0]}', which is a setting of every stage")

    @property
    def own_names(self) -> list[str]:
        return sorted({name for stage in self.stages for name in stage.own})

    @cached_property
    def starts(self) -> tuple[float, ...]:
        """The progress at which each stage begins, and then 1."""
        ends = list(accumulate(stage.length for stage in self.stages))
        return (0.0, *(end / ends[-1] for end in ends))

    def at(self, progress: float, draw: float | None = None) -> State:
        """The state at `progress`, from 0 to 1.

        Random order and replay take their input from `draw`, a uniform number in [0, 1).
        """
        if not 0 <= progress <= 1:
            raise ValueError(f"progress must be between 0 and 1, not {progress}")
        index, within = self._locate(progress)
        stage = self._active[index]
        if draw is not None and self.order != "developmental":
            progress = draw * (self.starts[index + 1] if self.order == "replay" else 1)
        return State(
            stage=index,
            settled=self._active[index - 1].grown if index else 0.0,
            grown=stage.grown,
            alpha=min(1.0, within * stage.length / stage.fade) if stage.fade else 1.0,
            frozen=stage.frozen,
            kernel=stage.kernel,
            **self._input_at(progress),
        )

    @cached_property
    def _active(self) -> list[Stage]:
        mature = {name: getattr(Stage(), name) for name in self.off if name in get_args(Switch)}
        return [
            replace(stage, own={k: v for k, v in stage.own.items() if k not in self.off}, **mature)
            for stage in self.stages
        ]

    def _locate(self, progress: float) -> tuple[int, float]:
        """The stage that holds `progress`, and the share of that stage already passed."""
        index = min(bisect_right(self.starts, progress + _ROUNDING), len(self.stages)) - 1
        start, end = self.starts[index : index + 2]
        return index, 0.0 if progress < start + _ROUNDING else (progress - start) / (end - start)

    def _input_at(self, progress: float) -> dict[str, Any]:
        index, within = self._locate(progress)
        stage, following = self._active[index], self._active[min(index + 1, len(self.stages) - 1)]
        values = {name: getattr(stage, name) for name in get_args(Factor)}
        own = dict(stage.own)
        for name in set(self.smooth) - set(self.off):
            share = round(within * _SIZE_STEPS) / _SIZE_STEPS if name == "size" else within
            if name in own:
                own[name] += share * (following.own[name] - own[name])
            else:
                values[name] += share * (getattr(following, name) - values[name])
        return values | {"own": own}
