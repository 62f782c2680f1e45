"""Planning a run: every setting settled and every check made, before anything is trained."""

from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import nn

from neonate.console import say
from neonate.data.augment import has_upright
from neonate.data.prepare import Chosen, Prepared, choose, prepare
from neonate.data.sources import Data
from neonate.devices import has_bf16, keep_freed_memory
from neonate.errors import InputError, missing_extra
from neonate.models.backbone import Backbone
from neonate.models.network import OUR_MODELS, OWN_MODULE, Architecture
from neonate.recipe.defaults import GENERATED_SIDE, auto_size, auto_stride, settle_phase
from neonate.recipe.schema import DataSettings, Phase, Recipe, settled
from neonate.runs.folder import FORMAT, identities_of
from neonate.runs.start import Start, choose_start, weights_hash
from neonate.training.plan import Plan, features_if_possible, gives_scores, plan_phase
from neonate.training.pools import Pools


@dataclass
class Inputs:
    """The user's data. The runs of a study share one, and so list and decode it once."""

    data: Data
    evaluation: Data | None = None
    _chosen: dict[DataSettings, Chosen] = field(default_factory=dict)

    @property
    def name(self) -> str:
        is_path = isinstance(self.data, str | PathLike)
        return Path(self.data).resolve().stem if is_path else type(self.data).__name__

    @property
    def folders(self) -> list[Path]:
        """Where the user's images are. A table's are known only once it has been read."""
        given = (each for each in (self.data, self.evaluation) if isinstance(each, str | PathLike))
        paths = [Path(each).expanduser() for each in given]
        folders = {path for path in paths if path.is_dir()}
        for chosen in self._chosen.values() if any(map(Path.is_file, paths)) else ():
            folders |= {Path(item.path).parent for item in chosen.listing.items}
        return sorted(folders)

    def choose(self, settings: DataSettings) -> Chosen:
        key = settings.changed(per_class=None)
        if key not in self._chosen:
            self._chosen[key] = choose(self.data, self.evaluation, settings)
        return self._chosen[key]


@dataclass(frozen=True)
class Job:
    name: str
    recipe: Recipe
    data: Prepared | None
    device: torch.device
    architecture: Architecture
    backbone: Backbone
    start: Start
    start_hash: str | None
    plans: list[Plan]

    @property
    def flops(self) -> int:
        return sum(sum(plan.flops) for plan in self.plans)

    @property
    def config(self) -> dict[str, Any]:
        """The content of `config.json`."""
        generates = any(plan.pools.is_generated for plan in self.plans)
        return {
            "format": FORMAT,
            "architecture": asdict(self.architecture),
            "head": asdict(self.plans[-1].head),
            "classes": self.data.classes if self.data else [],
            "views": self.recipe.views,
            "preprocessing": {
                "size": self.recipe.stored_size,
                "resize": "the whole image to size x size, bicubic with antialiasing, no crop",
                "levels": self.data.levels if self.data else {},
            },
            "init_hash": self.start_hash,
            # Each kind of device draws other catalogues from the same seed.
            "generated_on": self.device.type if generates else None,
            "edges_hash": "".join(plan.pools.fingerprint for plan in self.plans) or None,
        }


def pretraining_part(recipe: Recipe) -> Recipe:
    """The recipe without its phases on the user's images."""
    if not (phases := tuple(phase for phase in recipe.phases if phase.source != "given")):
        raise InputError(
            "This recipe has no phase on generated images. Run it with `neonate train`."
        )
    if recipe.data.edges and not any(phase.task == "edges" for phase in phases):
        raise InputError("This recipe has no phase that learns edges. Leave out --data.")
    return recipe.changed(phases=phases)


def plan_job(
    recipe: Recipe, inputs: Inputs | None, device: torch.device, module: nn.Module | None = None
) -> Job:
    """Without `inputs`, every phase must have generated images."""
    keep_freed_memory()
    if inputs and recipe.phases[-1].source != "given":
        raise InputError("This recipe ends on generated images. Run it with `neonate pretrain`.")
    if recipe.tensorboard and not find_spec("tensorboard"):
        raise missing_extra("TensorBoard logging", "tensorboard")
    recipe, start = choose_start(recipe if module is None else recipe.changed(model=OWN_MODULE))
    if recipe.model == OWN_MODULE and module is None:
        raise InputError("This recipe was run with a module of your own: pass model= in Python.")
    chosen = inputs.choose(recipe.data) if inputs else None
    recipe = _settle_shape(recipe, chosen, device)

    architecture = Architecture(recipe.model, settled(recipe.size), **recipe.network.model_dump())
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        backbone = architecture.build(module, imagenet=recipe.init == "imagenet")
        start.load_into(backbone, recipe)
        start_hash = None if recipe.init == "none" else weights_hash(backbone)

        data = None
        if chosen:
            inherited = identities_of(start.trained_on)
            data = prepare(chosen, recipe.stored_size, recipe.data, recipe.seed, inherited)
        pools = [Pools(recipe, index, data, device) for index in range(len(recipe.phases))]
        if recipe.init != "none" and recipe.phases[0].schedule.stages[0].scratch_only:
            say("From weights, the recipe's early stages are passed over. --init none has them.")
        phases = [settle_phase(recipe, index, each.count) for index, each in enumerate(pools)]
        recipe = recipe.changed(
            phases=tuple(_fit_to(phase, backbone, architecture.size, data) for phase in phases)
        )
        if recipe.phases[-1].augment.flip == "none":
            recipe = recipe.changed(views=1)
        classes = len(data.classes) if data else 0
        plans = [plan_phase(recipe, i, each, backbone, classes) for i, each in enumerate(pools)]
    name = inputs.name if inputs else "pretrain"
    return Job(name, recipe, data, device, architecture, backbone, start, start_hash, plans)


def _settle_shape(recipe: Recipe, chosen: Chosen | None, device: torch.device) -> Recipe:
    size = recipe.size
    if recipe.model not in (*OUR_MODELS, OWN_MODULE):
        from neonate.models.timm_models import fixed_side

        fixed = fixed_side(recipe.model)
        size = (fixed or size) if size == "auto" else size
    if size == "auto":
        size = auto_size(recipe, chosen.typical_side() if chosen else GENERATED_SIDE)
    network, precision = recipe.network, recipe.precision
    if network.stride == "auto":
        network = network.changed(stride=auto_stride(size))
    if precision == "bf16" and not has_bf16(device):
        say(f"The recipe asks for bf16, which {device} here lacks. Training in fp32.")
    precision = "bf16" if precision != "fp32" and has_bf16(device) else "fp32"
    return recipe.changed(size=size, network=network, precision=precision)


def _fit_to(phase: Phase, backbone: Backbone, side: int, data: Prepared | None) -> Phase:
    """Settle what depends on the images themselves, and on what this model can take."""
    augment, schedule = phase.augment, phase.schedule
    features = features_if_possible(backbone, side)
    if augment.tell_head and data and gives_scores(backbone, features, len(data.classes)):
        augment = augment.changed(flip="none")  # There is no head to tell, so a flip is not safe.
    if augment.flip == "auto":
        upright = phase.source != "given" or data is None or has_upright(data.train)
        augment = augment.changed(flip="mirror" if upright else "all")
    sides = {schedule.at(step / 200).pixels(side) for step in range(200)} - {side}
    if features and any(features_if_possible(backbone, each) != features for each in sides):
        say("This model cannot take the stages' smaller images, so all have the full size.")
        schedule = replace(schedule, off=(*schedule.off, "size"))
    return phase.changed(augment=augment, schedule=schedule)
