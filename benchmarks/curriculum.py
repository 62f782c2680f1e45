"""Whether edges and shapes should come before scenes in pre-training, and whether to replay them.

Every variant sees the same number of images. Scores are on images held out of the training split.
"""

from pathlib import Path

from common import arguments

import neonate
from neonate.recipe.loading import load_recipe
from neonate.recipe.schema import Augment

VARIANTS = {
    "scenes": [("scenes", 20)],
    "edges-scenes": [("edges", 2), ("scenes", 18)],
    "edges-shapes-scenes": [("edges", 2), ("shapes", 2), ("scenes", 16)],
    "replayed": [("edges", 1), ("shapes", 1), ("scenes", 8)] * 2,
}
options = arguments(__doc__, images=5000, out="runs")
small = {"size": 48, "batch_size": 128, "monitor": "off", "schedule.stages": [{}]}
small |= {"world.images": options.images, "world.objects": 200, "world.patterns": 50}
base = load_recipe("pretrain", small)
(scenes,) = base.phases
PHASES = {
    "edges": scenes.changed(task="edges", augment=Augment()),
    "shapes": scenes.changed(source="shapes"),
    "scenes": scenes,
}

arms = []
for name, steps in VARIANTS.items():
    phases = [
        PHASES[kind].changed(name=f"{kind} {number}", epochs=float(epochs))
        for number, (kind, epochs) in enumerate(steps)
    ]
    out = Path(options.out, f"curriculum-{name}")
    neonate.pretrain(recipe=base.changed(phases=tuple(phases)), out=out, resume=True, quiet=True)
    arms.append(f"default,init={out}")

for name, per_class, epochs, holdout in (("cifar10", 100, 6, 0.06), ("eurosat", 20, 15, 0.6)):
    result = neonate.compare(
        options.data / name / "train",
        arms,
        per_class=per_class,
        settings={"size": 48, "epochs": epochs, "data.holdout": holdout, "monitor": "off"},
        out=Path(options.out, f"curriculum-on-{name}"),
        quiet=True,
    )
    print(name, result, flush=True)
