"""With no flags on `small-defect`: how far the peak of the heat map is from the pit."""

import numpy as np
from common import arguments, kept_run
from PIL import Image
from scipy.ndimage import gaussian_filter

import neonate

options = arguments(__doc__, seeds=[0], out="runs")
data = options.data / "cases/small-defect"
for seed in options.seeds:
    run = kept_run(data, options.out, "small-defect", seed)
    distances = []
    for each in neonate.explain(run["folder"], data / "pitted", out=run["folder"] / "heat"):
        grey = gaussian_filter(np.array(Image.open(each.prediction.path).convert("L"), float), 1.5)
        y, x = np.unravel_index(grey.argmin(), grey.shape)  # The pit is the darkest spot.
        distances.append(np.hypot(each.peak[0] - x, each.peak[1] - y))
    on_pit = np.mean(np.array(distances) <= 3)
    print(f"Accuracy {run['accuracy']:.1%}; within 3 px in {on_pit:.0%} of {len(distances)}")
