"""Starting weights: none, the package's own, ImageNet's, or another run's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from neonate.data.families import Seen
from neonate.errors import InputError, suggest
from neonate.models.backbone import Backbone
from neonate.models.fast import FastNetwork
from neonate.models.network import OUR_MODELS, is_users
from neonate.plugins import check_trusted
from neonate.recipe.schema import NetworkSettings, Recipe
from neonate.runs.run import Run
from neonate.runs.seen import seen_by

SHIPPED = Path(__file__).parent.parent / "weights"  # A folder for each version. None ever changes.
NEWEST = "developmental-1"
_IMAGENET_MODEL = "resnet18.a1_in1k"
_FREE = {"stride", "pool", "colours"}  # Settings that the shapes of the weights do not depend on.
_MIXER = "stem.bands."
_KINDS = ("none", "developmental", "imagenet", "auto")


@dataclass(frozen=True)
class Start:
    init: str
    model: str
    network: NetworkSettings
    run: Run | None = None
    trained_on: Seen = field(default_factory=Seen)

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


def choose_start(recipe: Recipe) -> Start:
    """A recipe that names no model takes that of its starting weights."""
    names_model = "model" in recipe.model_fields_set or bool(
        recipe.network.model_fields_set - {"pool", "colours"}
    )
    init, model, network = recipe.init, recipe.model, recipe.network
    if init == "auto":
        default_shape = network.changed(**dict.fromkeys(_FREE, "auto")) == NetworkSettings()
        init = "developmental" if model == "fast" and default_shape else "none"
    if init == "none":
        return Start(init, model, network)
    if init == "imagenet":
        model = model if names_model else _IMAGENET_MODEL
        if model in OUR_MODELS or is_users(model):
            raise InputError(f"'{model}' has no ImageNet weights. Add --model {_IMAGENET_MODEL}.")
        if network.width != 1:
            raise InputError("ImageNet weights need network.width = 1.")
        return Start(init, model, network)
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
