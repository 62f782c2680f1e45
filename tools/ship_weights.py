"""Put a pre-training run's backbone into the package: python tools/ship_weights.py RUN NAME"""

import shutil
import sys

from neonate.runs.run import RECIPE, Run
from neonate.runs.start import SHIPPED

run = Run.open(sys.argv[1])
shipped = Run(SHIPPED / sys.argv[2])
shipped.folder.mkdir()  # A version that was released never changes.
shipped.save_weights(
    {
        name: tensor.half() if name.endswith("conv.weight") else tensor
        for name, tensor in run.weights().items()
        if name.startswith("backbone.")
    }
)
shutil.copy(run / RECIPE, shipped)
shipped.seal(run.config)
