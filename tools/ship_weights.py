"""Put a pre-training run's backbone into the package: python tools/ship_weights.py RUN"""

import shutil
import sys

from neonate.runs.run import CONFIG, RECIPE, Run
from neonate.runs.start import DEVELOPMENTAL

run = Run.open(sys.argv[1])
Run(DEVELOPMENTAL).save_weights(
    {
        name: tensor.half() if name.endswith("conv.weight") else tensor
        for name, tensor in run.weights().items()
        if name.startswith("backbone.")
    }
)
for name in (CONFIG, RECIPE):
    shutil.copy(run / name, DEVELOPMENTAL)
