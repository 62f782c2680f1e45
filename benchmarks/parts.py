"""Each part of the speedrun recipe switched off in turn, at equal compute."""

from pathlib import Path

from common import arguments

import neonate

PARTS = {
    "size": "schedule.off=[size]",
    "colour": "schedule.off=[saturation,contrast]",
    "freezing": "schedule.off=[frozen]",
    "focus": "focus=1",
    "recall": "recall=0",
    "development": "schedule.off=[size,saturation,contrast,grown,frozen]",
}
options = arguments(
    __doc__, set="cifar10", without=list(PARTS), seeds=3, out="runs", arm="speedrun"
)
arms = [options.arm, *(f"{options.arm},{PARTS[part]}" for part in options.without)]
print(
    neonate.compare(
        options.data / options.set,
        arms,
        seeds=options.seeds,
        equal="flops",
        out=Path(options.out, f"parts-{options.set}"),
        settings={"monitor": "off"},
    )
)
