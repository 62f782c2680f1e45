"""Starting weights: none, the package's own, ImageNet's, or another run's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from torch import nn

from neonate.errors import InputError, suggest
from neonate.models.backbone import Backbone
from neonate.models.network import OUR_MODELS, OWN_MODULE
from neonate.recipe.schema import NetworkSettings, Recipe
from neonate.runs.folder import IMAGES, Run

DEVELOPMENTAL = Path(__file__).parent.parent / "weights"
_IMAGENET_MODEL = "resnet18.a1_in1k"
_KINDS = ("none", "developmental", "imagenet", "auto")


@dataclass(frozen=True)
class Start:
    run: Run | None = None
    trained_on: list[dict[str, str]] = field(default_factory=list)

    def load_into(self, backbone: Backbone, recipe: Recipe) -> None:
        if self.run is None:
            return
        weights = {
            name.removeprefix("backbone."): tensor
            for name, tensor in self.run.weights().items()
            if name.startswith("backbone.")
        }
        try:
            backbone.load_state_dict(weights)
        except RuntimeError:
            theirs = self.run.config["architecture"]["model"]
            raise InputError(
                f"--init {recipe.init} holds weights for a '{theirs}' network that do not fit this "
                f"'{recipe.model}' one. Use --init none, or make weights with `neonate pretrain`."
            ) from None


def choose_start(recipe: Recipe) -> tuple[Recipe, Start]:
    """Settle `init`. A recipe that names no model takes that of its starting weights."""
    names_model = bool({"model", "network"} & recipe.model_fields_set)
    init = recipe.init
    if init == "auto":
        default_shape = recipe.network.changed(stride="auto") == NetworkSettings()
        init = "developmental" if recipe.model == "fast" and default_shape else "none"
    if init == "none":
        return recipe.changed(init=init), Start()
    if init == "imagenet":
        model = recipe.model if names_model else _IMAGENET_MODEL
        if model in (*OUR_MODELS, OWN_MODULE):
            raise InputError(f"'{model}' has no ImageNet weights. Add --model {_IMAGENET_MODEL}.")
        if recipe.network.width != 1:
            raise InputError("ImageNet weights need network.width = 1.")
        return recipe.changed(model=model), Start()
    if init != "developmental" and not Path(init).expanduser().exists():
        raise InputError(f"--init: there is no run '{init}'. {suggest(init, _KINDS)}")
    run = Run.open(DEVELOPMENTAL) if init == "developmental" else Run.open(init, needing=[IMAGES])
    recipe = recipe.changed(init=init if init == "developmental" else str(run.folder.resolve()))
    if not names_model:
        theirs = run.config["architecture"]
        shared = theirs.keys() & NetworkSettings.model_fields.keys() - {"stride"}
        shape = {name: theirs[name] for name in shared}
        recipe = recipe.changed(model=theirs["model"], network=NetworkSettings(**shape))
    return recipe, Start(run, run.trained_on())


def weights_hash(model: nn.Module) -> str:
    content = hashlib.sha256()
    for name, tensor in model.state_dict().items():
        content.update(name.encode() + tensor.detach().cpu().float().numpy().tobytes())
    return content.hexdigest()
