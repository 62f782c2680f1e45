"""Every setting of a recipe as it is written. `settled.py` has the form with no "auto" left."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from neonate.development.schedule import Schedule
from neonate.plugins import is_plugin
from neonate.spec import Size

Auto = Literal["auto"]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
SceneLabel = Literal[
    "object", "skin", "trim", "ground", "skin_colour", "trim_colour", "ground_colour"
]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def changed(self, **values: Any) -> Self:
        return self.model_copy(update=values)


class NetworkSettings(Settings):
    width: Annotated[float, Field(gt=0, le=16)] = 1.0  # Multiplies every layer's channels.
    # The fast network: each group's channels, its convolutions after the first, the stem's stride.
    channels: Annotated[tuple[Count, ...], Field(min_length=1)] = (64, 128, 256, 384)
    depths: tuple[Annotated[int, Field(ge=0)], ...] = (1, 2, 2, 1)
    stride: Literal[1, 2] | Auto = "auto"
    entry_kernel: Literal[2, 3] = 3  # Of the convolution before each group's pool.
    pool: Literal["last", "every"] | Auto = "auto"  # The groups whose features the head gets.
    colours: tuple[Count, Count, Count] | Auto = "auto"  # The bands first seen as R, G and B.
    # timm's ResNets, DenseNets and VGGs: "small" is the form for 32 px images.
    form: Literal["standard", "small"] = "standard"

    @model_validator(mode="after")
    def _one_depth_a_group(self) -> Self:
        if len(self.depths) != len(self.channels):
            raise ValueError("depths and channels must be lists of the same length")
        return self


class DataSettings(Settings):
    per_class: Count | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] = 0.2
    folds: Annotated[int, Field(ge=2, le=100)] | None = None  # Score every image, then learn all.
    fold: Count | None = None  # Set by such a run for each of its parts: the one that is scored.
    classes: tuple[str, ...] | None = None
    label_pattern: str | None = None
    group_pattern: str | None = None
    label_column: str | tuple[str, ...] | None = None  # Several are columns of 0 and 1.
    group_column: str | None = None
    copies: Literal["near", "exact"] = "near"  # Which are kept on one side of a split.
    rules: Literal[1, 2] = 2  # For the split, the order of classes and the scale. 1 is format 1's.
    edges: str | None = None  # A folder in BIPED's layout, for phases that learn edges.

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold and self.fold > (self.folds or 0):
            raise ValueError("fold must be at most folds")
        return self

    @field_validator("label_pattern", "group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class Unlabelled(Settings):
    """How images without a label are learned from, if there are any."""

    views: Annotated[int, Field(ge=0)] | Auto = "auto"  # The budget, in images shown. 0 uses none.
    batch_size: Annotated[int, Field(ge=2)] | Auto = "auto"
    check: Fraction = 0.2  # The share of the labels on which the gain is checked.
    new_groups: bool = False  # A promise that those with no group are from no scored group.


class Optimizer(Settings):
    name: Literal["muon", "sgd", "adam"] = "muon"
    lr: Positive | Auto = "auto"
    # Muon takes the backbone's matrices and leaves the rest to Adam, at these rates.
    head_lr: Positive | Auto = "auto"
    bias_lr: Positive | Auto = "auto"
    momentum: Annotated[float, Field(gt=0, lt=1)] | Auto = "auto"
    weight_decay: Annotated[float, Field(ge=0)] = 0.0  # Muon caps each norm instead.
    warmup: Fraction = 0.0
    decay: Literal["linear", "cosine", "steps"] = "linear"
    drops: tuple[Share, ...] = ()  # With "steps", the rate is divided by 10 at each progress here.

    @model_validator(mode="after")
    def _drops_are_used(self) -> Self:
        if self.drops and self.decay != "steps":
            raise ValueError("drops need decay = 'steps'")
        return self


class Augment(Settings):
    # "both" also turns upside down, and "all" adds quarter turns. "auto" looks for an upright.
    flip: Literal["none", "mirror", "both", "all", "auto"] = "none"
    alternate: bool = False  # Cycle each image through its flips, rather than drawing them.
    tell_head: bool = False  # The head is told of the flip, so a flip cannot erase a label.
    shift: Annotated[int, Field(ge=0)] = 0  # Pixels.
    padding: Literal["reflection", "zeros"] = "reflection"
    crop: Annotated[float, Field(gt=0, le=1)] = 1.0  # Smallest random window, as a share of a side.
    turn: Annotated[float, Field(ge=0, le=180)] = 0.0  # Largest random rotation, in degrees.
    light: Fraction = 0.0  # Largest random change of brightness and contrast.
    tint: Fraction = 0.0  # Largest random change of saturation. Each channel's gain gets a sixth.
    erase: Fraction = 0.0  # Side of a square painted grey, as a share of the image's.
    intact: Share = 0.0  # Share of the images that are only flipped.
    after_resize: bool = False  # Shift and crop at the stage's size, not at the full size.


class World(Settings):
    """How generated images are drawn."""

    images: Annotated[int, Field(ge=2)] = 16384  # In an epoch.
    reuse: Count = 1  # Epochs before a fresh set is drawn.
    objects: Annotated[int, Field(ge=2)] = 1000
    cells: Annotated[int, Field(ge=0)] = 0  # Kinds of each, drawn as often as a kind of object.
    lands: Annotated[int, Field(ge=0)] = 0
    patterns: Annotated[int, Field(ge=2)] = 300
    # What a scene's labels name, and the weight of each in the loss. Accuracy is the first one's.
    labels: Annotated[dict[SceneLabel, Positive], Field(min_length=1)] = {"object": 1.0}


class Phase(Settings):
    name: str = "train"
    source: str = "given"  # Or "shapes", "scenes", or the `module:name` of a generator.
    task: str = "auto"  # What the labels call for; for generated images, "classes".
    epochs: Annotated[float, Field(ge=0)] | Auto = "auto"
    hurry: bool = False  # With "auto" epochs, our network takes a short course from weights.
    head: Literal["random", "fitted", "auto"] = "auto"  # "fitted" to the frozen features, first.
    batch_size: Annotated[int, Field(ge=2)] | Auto = "auto"
    label_smoothing: Fraction = 0.0
    balance: Share = 0.0  # 0 draws classes as often as they occur, 1 draws them equally.
    focus: Annotated[float, Field(gt=0, le=1)] = 1.0  # Share drawn an epoch, hard images first.
    recall: Fraction = 0.0  # Share of the target that is the network's own earlier answers.
    reset_norms: bool = False  # At the end, take BatchNorm's statistics from plain images.
    hidden: tuple[Count, ...] = ()  # Dense layers in the head.
    dropout: Fraction = 0.0
    optimizer: Optimizer = Optimizer()
    augment: Augment = Augment()
    schedule: Schedule = Schedule()
    retina: tuple[str, ...] = ()  # The `module:name`s of functions that take the stages' `own`.
    world: World = World()

    @field_validator("source")
    @classmethod
    def _is_a_source(cls, source: str) -> str:
        if source not in ("given", "shapes", "scenes") and not is_plugin(source):
            raise ValueError(f"'{source}' is not given, shapes, scenes or a module:name")
        return source

    @field_validator("retina", mode="before")
    @classmethod
    def _one_or_many(cls, retina: Any) -> Any:
        return (retina,) if isinstance(retina, str) else retina

    @model_validator(mode="after")
    def _source_fits(self) -> Self:
        if self.source != "given" and (self.focus < 1 or self.recall or self.balance):
            raise ValueError("focus, recall and balance need source 'given'")
        if self.head == "fitted" and (self.source != "given" or self.hidden):
            raise ValueError("a fitted head needs source 'given', and no hidden layers")
        return self


class Recipe(Settings):
    description: str = ""
    model: str = "fast"
    # "none", "developmental[-VERSION]", "imagenet", "timm/NAME", "module", "auto" or a run.
    init: str = "none"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    size: int | str = "auto"  # A square's side, or "WIDTHxHEIGHT".
    channels: Annotated[int, Field(ge=2, le=32)] | Auto = "auto"  # 3 for grey and colour pictures.
    margin: Annotated[float, Field(ge=1, le=2)] = 1.0  # Decode this much larger, and crop.
    views: Literal[1, 2, 6] = 1  # At test time: the image, its mirror, and each shifted both ways.
    calibrate: bool = True  # Correct the probabilities of classes for label smoothing.
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    compile: bool | Auto = "auto"
    monitor: Literal["light", "full", "off"] = "light"  # Evaluation for the learning curve.
    tensorboard: bool = False
    network: NetworkSettings = NetworkSettings()
    data: DataSettings = DataSettings()
    unlabelled: Unlabelled = Unlabelled()
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)] = (Phase(),)

    @property
    def plugins(self) -> list[str]:
        """The Python objects that it names."""
        names = [name for each in self.phases for name in (each.source, each.task, *each.retina)]
        return list(filter(is_plugin, [self.model, *names]))

    @field_validator("size")
    @classmethod
    def _is_a_size(cls, size: int | str) -> int | str:
        if size == "auto":
            return size
        if not re.fullmatch(r"\d+([xX]\d+)?", str(size)):
            raise ValueError(f"'{size}' is neither a side, such as 96, nor WIDTHxHEIGHT, nor auto")
        sides = Size.parse(size)
        if min(sides) < 8 or sides.area > 2048**2:
            raise ValueError(f"{size} is not between 8 px a side and the area of 2048x2048")
        return sides.written

    @model_validator(mode="after")
    def _phases_fit(self) -> Self:
        last = self.phases[-1]
        if len({phase.name for phase in self.phases}) < len(self.phases):
            raise ValueError("each phase needs a name of its own")
        end = last.schedule.at(1)
        if last.source == "given" and (end.grown < 1 or end.kernel != "full"):
            raise ValueError("the last stage must have grown = 1 and kernel = 'full'")
        if self.views > 1 and last.augment.flip == "none":
            raise ValueError("views above 1 mirror the image: set views = 1, or an augment.flip")
        return self
