"""What each "auto" becomes. These rules see the data but never the machine."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from statistics import median, mode
from typing import Any, NamedTuple

from neonate.models.network import is_users
from neonate.recipe.schema import NetworkSettings, Optimizer, Phase, Settings
from neonate.recipe.settled import SettledAugment, SettledNetwork, SettledOptimizer, SettledPhase
from neonate.spec import PICTURE_CHANNELS, Shape, Size

# Muon's (lr, head_lr, bias_lr), for the fast network or another, and from weights or from scratch.
_MUON_RATES = {
    ("fast", "scratch"): (0.11, 0.001, 0.012),
    ("fast", "weights"): (0.01, 0.0007, 0.003),
    ("other", "scratch"): (0.04, 0.002, 0.005),
    ("other", "weights"): (0.005, 0.001, 0.001),
}
_OTHER_RATES = {"sgd": 0.1, "adam": 0.001}
_LEAST_STRETCH, _MOST_STRETCH, _LEAST_SHORT_SIDE = 1.15, 32, 32
_FOREIGN_THRIFT, _DELICATE = 3, 10  # They divide the epochs and batch size, and the rates.
MOST_BATCH_PIXELS = 2**22
GENERATED_SIDE = 64  # Stands in for the typical side of the images when all are generated.


def typical_side(shapes: Sequence[Shape]) -> float:
    """Of a square with as many pixels as the median image."""
    return median([(each.height * each.width) ** 0.5 for each in shapes] or [GENERATED_SIDE])


def usual_channels(shapes: Sequence[Shape]) -> int:
    return mode([each.channels for each in shapes] or [PICTURE_CHANNELS])


def in_usual_proportions(side: float, shapes: Sequence[Shape]) -> Size:
    """About as many pixels as a square of this side, in the set's own aspect ratio."""
    ratios = sorted(each.width / each.height for each in shapes) or [1]
    # Between the quartiles, so that a mixture of portraits and landscapes comes out square.
    ratio = (ratios[len(ratios) // 4] * ratios[3 * len(ratios) // 4]) ** 0.5
    stretch = min(max(ratio, 1 / ratio), _MOST_STRETCH) ** 0.5
    short = max(8 * round(side / stretch / 8), min(_LEAST_SHORT_SIDE, round(side)))
    if stretch**2 < _LEAST_STRETCH:
        return Size(round(side), round(side))
    long = 8 * round(short * stretch**2 / 8)
    return Size(short, long) if ratio > 1 else Size(long, short)


def auto_side(model: str, network: NetworkSettings, is_from_timm: bool, typical_side: float) -> int:
    if is_users(model):
        return min(max(8, round(typical_side)), 256)
    if is_from_timm:
        least, most = 128, 160
    elif model == "fast":
        # The stem's usual stride of 2 does best on 64 px or more, even if that means enlarging.
        least, most = (32, 40) if network.stride == 1 or typical_side < 24 else (64, 80)
    elif model == "growing-vgg" or network.form == "small":
        least, most = 32, 64
    else:
        least, most = 64, 128
    return min(max(8 * round(typical_side / 8), least), most)


def settle_network(
    network: NetworkSettings, size: Size, colours: tuple[int, ...], pools_every: bool
) -> SettledNetwork:
    stride, pool = 1 if size.area < 48**2 else 2, "every" if pools_every else "last"
    return SettledNetwork(**_with_rules(network, stride=stride, pool=pool, colours=colours))


class Weights(NamedTuple):
    """What a phase starts from."""

    are_trained: bool = False
    are_foreign: bool = False  # Trained by others, on photographs: they have much to lose.
    are_delicate: bool = False  # Without BatchNorm, a usual rate ruins them.


def settle_phase(
    phase: Phase,
    model: str,
    weights: Weights,
    images: int,
    size: Size,
    flip: str,
    enlargement: float = 1.0,
) -> SettledPhase:
    """`images` is the number that the phase has to train on, and `flip` what suits them."""
    stages = phase.schedule.stages
    if weights.are_trained and stages[0].scratch_only:
        first, *rest = (stage for stage in stages if not stage.scratch_only)
        stages = (replace(first, fade=0.0), *rest)  # Trained layers need not fade in again.
    # Large images and models are dear, so they take as many steps as usual in smaller batches.
    thrift = enlargement**1.5 * (_FOREIGN_THRIFT if weights.are_foreign else 1)
    epochs = float(ceil(_auto_epochs(images, weights.are_trained) / thrift))
    batch_size = 8 * ceil(_auto_batch_size(images) / thrift / 8)
    batch_size = min(batch_size, max(2, MOST_BATCH_PIXELS // size.area))
    can_be_fitted = weights.are_foreign and phase.source == "given" and not phase.hidden
    values = _with_rules(
        phase, epochs=epochs, batch_size=batch_size, head="fitted" if can_be_fitted else "random"
    )
    values["batch_size"] = min(values["batch_size"], images)
    values["optimizer"] = _settle_optimizer(phase.optimizer, model, weights)
    values["augment"] = SettledAugment.model_validate(dict(phase.augment) | {"flip": flip})
    values["schedule"] = replace(phase.schedule, stages=stages)
    return SettledPhase(**values)


def _with_rules(settings: Settings, **rules: Any) -> dict[str, Any]:
    """The settings' values, with its rule in place of each that is "auto"."""
    return {name: rules.get(name, value) if value == "auto" else value for name, value in settings}


def _auto_epochs(images: int, has_weights: bool) -> float:
    """A small set repays more passes, but the work still grows with the set."""
    epochs = min(max(round(1300 / images**0.5), 6), 100)
    # From weights there are no cheap early stages, so fewer epochs take the same compute.
    return float(round(0.66 * epochs) if has_weights else epochs)


def _auto_batch_size(images: int) -> int:
    return 32 if images < 500 else 64 if images < 2000 else 128 if images < 20_000 else 256


def _settle_optimizer(optimizer: Optimizer, model: str, weights: Weights) -> SettledOptimizer:
    kind, gentleness = (
        "fast" if model == "fast" else "other",
        _DELICATE if weights.are_delicate else 1,
    )
    lr, head_lr, bias_lr = _MUON_RATES[kind, "weights" if weights.are_trained else "scratch"]
    rules = {
        "lr": lr / gentleness,
        "head_lr": head_lr,
        "bias_lr": bias_lr / gentleness,
        "momentum": 0.85 if weights.are_trained else 0.6,
    }
    if optimizer.name != "muon":
        rules = {"lr": _OTHER_RATES[optimizer.name] / gentleness, "momentum": 0.9}
    return SettledOptimizer(**_with_rules(optimizer, **rules))
