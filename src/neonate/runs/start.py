"""Starting weights: none, the package's own, timm's, a module's, or another run's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from neonate.console import say
from neonate.data.families import Seen
from neonate.errors import InputError, suggest
from neonate.models.backbone import Backbone, looks_trained
from neonate.models.fast import FastNetwork
from neonate.models.network import OUR_MODELS, is_users
from neonate.plugins import check_trusted
from neonate.recipe.loading import load_recipe
from neonate.recipe.schema import NetworkSettings, Recipe
from neonate.runs.run import RECIPE, Run
from neonate.runs.seen import seen_by

SHIPPED = Path(__file__).parent.parent / "weights"  # A folder for each version. None ever changes.
NEWEST = "developmental-2"
_IMAGENET_MODEL = "resnet18.a1_in1k"
_FREE = {"stride", "pool", "colours"}  # Settings that the shapes of the weights do not depend on.
_MIXER = "stem.bands."
_KINDS = ("none", "developmental", "imagenet", "auto", "timm/NAME")
_TIMM = "timm/"


@dataclass(frozen=True)
class Start:
    init: str
    model: str
    network: NetworkSettings
    run: Run | None = None
    trained_on: Seen = field(default_factory=Seen)

    @property
    def group_pattern(self) -> str | None:
        has_groups = self.run and any(row["group"] for row in self.trained_on.rows)
        return (
            load_recipe(self.run / RECIPE).data.group_pattern if self.run and has_groups else None
        )

    @property
    def is_from_timm(self) -> bool:
        return self.run is None and (self.init == "imagenet" or self.init.startswith(_TIMM))

    @property
    def kind(self) -> str:
        """`init`, without the version of the package's weights."""
        return "developmental" if self.run and self.run.folder.parent == SHIPPED else self.init

    def load_into(self, backbone: Backbone, channels: int) -> None:
        if self.run is None:
            return
        ours, theirs = backbone.state_dict(), backbone_weights(self.run)
        # The fast network's weights serve any number of bands; only its mixer starts anew.
        if self.run.config["preprocessing"]["channels"] != channels:
            theirs = {name: each for name, each in theirs.items() if not name.startswith(_MIXER)}
            theirs |= {name: each for name, each in ours.items() if name.startswith(_MIXER)}
        try:
            backbone.load_state_dict(theirs)
        except RuntimeError:
            model = self.run.config["architecture"]["model"]
            raise InputError(
                f"--init {self.init} holds weights for a '{model}' network that do not fit this "
                f"'{self.model}' one. Use --init none, or make weights with `neonate pretrain`."
            ) from None


def backbone_weights(run: Run) -> dict[str, Tensor]:
    return {
        name.removeprefix("backbone."): tensor
        for name, tensor in run.weights().items()
        if name.startswith("backbone.")
    }


def choose_start(recipe: Recipe, module: nn.Module | None = None) -> Start:
    """A recipe that names no model takes that of its starting weights."""
    names_model = "model" in recipe.model_fields_set or bool(
        recipe.network.model_fields_set - {"pool", "colours"}
    )
    init, model, network = recipe.init, recipe.model, recipe.network
    if init == "auto" and module is not None and looks_trained(module):
        say("Your module looks trained, so its weights are kept. --init none treats it as new.")
        init = "module"
    if init == "auto":
        default_shape = network.changed(**dict.fromkeys(_FREE, "auto")) == NetworkSettings()
        init = "developmental" if model == "fast" and default_shape else "none"
    if init == "module" and not is_users(model):
        raise InputError("--init module is for a trained module of your own.")
    if init in ("none", "module"):
        return Start(init, model, network)
    if init == "imagenet" or (init.startswith(_TIMM) and not Path(init).exists()):
        return _from_timm(init, model if names_model else None, network)
    init, trained_on = NEWEST if init == "developmental" else init, Seen()
    if init in (path.name for path in SHIPPED.iterdir()):
        run = Run.open(SHIPPED / init)
    elif Path(init).expanduser().exists():
        run = Run.open(init)
        init, trained_on = str(run.folder.resolve()), seen_by(run)
    else:
        raise InputError(f"--init: there is no run '{init}'. {suggest(init, _KINDS)}")
    if not names_model:
        theirs = run.config["architecture"]
        shared = theirs.keys() & NetworkSettings.model_fields.keys() - _FREE
        model = theirs["model"]
        check_trusted([model], run, f"add --model {model}")
        network = NetworkSettings(**dict(network) | {name: theirs[name] for name in shared})
    return Start(init, model, network, run, trained_on)


def _from_timm(init: str, model: str | None, network: NetworkSettings) -> Start:
    from neonate.models.timm_models import tag_and_licence

    name = (model or _IMAGENET_MODEL) if init == "imagenet" else init.removeprefix(_TIMM)
    if name in OUR_MODELS or is_users(name):
        raise InputError(f"'{name}' has no ImageNet weights. Add --model {_IMAGENET_MODEL}.")
    tagged, licence = tag_and_licence(name)
    if model not in (None, name, tagged):
        raise InputError(f"--init {init} brings its own model. Leave out --model.")
    if network.width != 1:
        raise InputError("timm's weights need network.width = 1.")
    say(f"Weights: timm's {tagged}. Licence: {licence}; their training data may add terms.")
    # With its tag, a saved recipe keeps its weights when timm's default changes.
    return Start(init if init == "imagenet" else _TIMM + tagged, tagged, network)


def shipped_backbone() -> FastNetwork:
    """The newest of the package's weights, ready to give features."""
    run = Run.open(SHIPPED / NEWEST)
    shape = run.config["architecture"]
    with torch.random.fork_rng(devices=[]):
        network = FastNetwork(
            shape["channels"], shape["depths"], shape["stride"], shape.get("entry_kernel", 3)
        )
    network.load_state_dict(backbone_weights(run))
    return network.to(memory_format=network.memory_format).eval()  # type: ignore[call-overload]


def weights_hash(model: nn.Module) -> str:
    content = hashlib.sha256()
    for name, tensor in model.state_dict().items():
        content.update(name.encode() + tensor.detach().cpu().float().numpy().tobytes())
    return content.hexdigest()
