"""A new stage of sight: a fovea that widens, against the same views in random order."""

import torch
from torch.nn import functional as F

import neonate


def fovea(images, radius):
    """Sharp within `radius` of the centre, where 1 is half the side, and blurred beyond."""
    y, x = (torch.linspace(-1, 1, side, device=images.device) for side in images.shape[-2:])
    is_sharp = torch.hypot(y[:, None], x) < radius
    return torch.where(is_sharp, images, F.avg_pool2d(images, 5, 1, 2, count_include_pad=False))


stages = [{"own": {"radius": 0.2}}, {"own": {"radius": 1.5}}]
widening = {"retina": fovea, "schedule": {"stages": stages, "smooth": ["radius"]}}
arms = {"random order": widening | {"schedule.order": "random"}, "widening": widening}

if __name__ == "__main__":
    small = {"init": "none", "network.width": 0.25, "size": 16, "epochs": 6}
    study = neonate.compare("digits", arms, seeds=2, per_class=30, settings=small)
    print(study)
