"""Put a pre-training run's backbone into the package: python tools/ship_weights.py RUN NAME [KEEP]

With KEEP, that share of the weights that the run started from is blended back in, so that less of
what they knew is lost (Wortsman et al. 2022).
"""

import shutil
import sys

import torch
from torch.optim.swa_utils import update_bn

from neonate.models.network import Architecture, as_batch
from neonate.recipe.loading import load_recipe
from neonate.runs.run import RECIPE, Run
from neonate.runs.start import SHIPPED, backbone_weights, choose_start
from neonate.spec import ImageSpec
from neonate.synthetic.generator import Generator


def blended(run, keep):
    recipe, shape = load_recipe(run / RECIPE), dict(run.config["architecture"])
    side, weights = shape.pop("size"), backbone_weights(run)
    for name, old in backbone_weights(choose_start(recipe).run).items():
        if name.endswith(("conv.weight", "norm.bias")):
            mixed = weights[name].lerp(old.float(), keep)
            weights[name] = mixed * (weights[name].norm() / mixed.norm() if old.ndim > 1 else 1)
    backbone = Architecture(**shape).build(ImageSpec(3, side, side))
    backbone.load_state_dict(weights)
    generator = Generator(recipe.phases[-1], side, recipe.seed, torch.device("cpu"))
    pixels, _ = generator.draw(2048, recipe.seed, lambda drawing: drawing.labels["object"])
    update_bn(as_batch(pixels).split(256), backbone)  # A blend has statistics of its own.
    return backbone.state_dict()


run, shipped = Run.open(sys.argv[1]), Run(SHIPPED / sys.argv[2])
weights = blended(run, float(sys.argv[3])) if sys.argv[3:] else backbone_weights(run)
shipped.folder.mkdir()  # A version that was released never changes.
shipped.save_weights(
    {
        f"backbone.{name}": tensor.half() if name.endswith("conv.weight") else tensor
        for name, tensor in weights.items()
    }
)
shutil.copy(run / RECIPE, shipped)
shipped.seal(run.config)
