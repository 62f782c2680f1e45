"""Starting weights: none, the package's own, ImageNet's, or another run's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor, nn

from neonate.errors import InputError, suggest
from neonate.models.backbone import Backbone
from neonate.models.network import OUR_MODELS, OWN_MODULE
from neonate.recipe.schema import NetworkSettings, Recipe
from neonate.runs.run import IMAGES, Run

DEVELOPMENTAL = Path(__file__).parent.parent / "weights"
_IMAGENET_MODEL = "resnet18.a1_in1k"
_KINDS = ("none", "developmental", "imagenet", "auto")


@dataclass(frozen=True)
class Start:
    init: str
    model: str
    network: NetworkSettings
    run: Run | None = None
    trained_on: list[dict[str, str]] = field(default_factory=list)

    def load_into(self, backbone: Backbone) -> None:
        if self.run is None:
            return
        try:
            backbone.load_state_dict(backbone_weights(self.run))
        except RuntimeError:
            theirs = self.run.config["architecture"]["model"]
            raise InputError(
                f"--init {self.init} holds weights for a '{theirs}' network that do not fit this "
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
    names_model = bool({"model", "network"} & recipe.model_fields_set)
    init, model, network = recipe.init, recipe.model, recipe.network
    if init == "auto":
        default_shape = network.changed(stride="auto") == NetworkSettings()
        init = "developmental" if model == "fast" and default_shape else "none"
    if init == "none":
        return Start(init, model, network)
    if init == "imagenet":
        model = model if names_model else _IMAGENET_MODEL
        if model in (*OUR_MODELS, OWN_MODULE):
            raise InputError(f"'{model}' has no ImageNet weights. Add --model {_IMAGENET_MODEL}.")
        if network.width != 1:
            raise InputError("ImageNet weights need network.width = 1.")
        return Start(init, model, network)
    if init == "developmental":
        run = Run.open(DEVELOPMENTAL)
    elif Path(init).expanduser().exists():
        run = Run.open(init, needing=[IMAGES])
        init = str(run.folder.resolve())
    else:
        raise InputError(f"--init: there is no run '{init}'. {suggest(init, _KINDS)}")
    if not names_model:
        theirs = run.config["architecture"]
        shared = theirs.keys() & NetworkSettings.model_fields.keys() - {"stride"}
        model, network = theirs["model"], NetworkSettings(**{name: theirs[name] for name in shared})
    return Start(init, model, network, run, run.trained_on())


def weights_hash(model: nn.Module) -> str:
    content = hashlib.sha256()
    for name, tensor in model.state_dict().items():
        content.update(name.encode() + tensor.detach().cpu().float().numpy().tobytes())
    return content.hexdigest()
