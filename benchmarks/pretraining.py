"""What the starting weights are worth, with few images a class and with all of them."""

from pathlib import Path

from common import arguments

import neonate
from neonate.recipe.defaults import Weights, settle_phase
from neonate.recipe.schema import Phase
from neonate.spec import Size

FEW = {"cifar10": 100, "imagenette": 50, "eurosat": 20, "blood": 20}
options = arguments(
    __doc__, sets=list(FEW), parts=["few", "all"], seeds=3, size=0, init="developmental", out="runs"
)
settings = {"monitor": "off", "hurry": False} | ({"size": options.size} if options.size else {})
scratch, developmental = "default,init=none", f"default,init={options.init}"

for name in options.sets:
    data = options.data / name
    images = FEW[name] * len(list(data.glob("train/*")))
    epochs = settle_phase(Phase(), "fast", Weights(), images, Size(80, 80), "none").epochs
    others = [f"{scratch},epochs={3 * epochs:g}", f"{developmental},epochs={0.64 * epochs / 5:.1f}"]
    imagenet = f"default,init=imagenet,size=128,head=random,epochs={round(0.66 * epochs)}"
    studies = {
        "few": ([scratch, developmental, *others, imagenet], FEW[name]),
        "pair": ([scratch, developmental], FEW[name]),
        "all": ([scratch, developmental], None),
    }
    for part in options.parts:
        arms, count = studies[part]
        out = Path(options.out, f"pretraining-{name}-{part}")
        result = neonate.compare(
            data, arms, seeds=options.seeds, per_class=count, out=out, settings=settings, quiet=True
        )
        print(f"{count or 'All'} images a class: {result}\n", flush=True)
