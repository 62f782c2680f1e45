"""Where shape and material disagree, how often a model goes by shape."""

import re
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional as F

from neonate.data.sources import images_in
from neonate.development.retina import resize
from neonate.devices import full_precision
from neonate.errors import InputError, some
from neonate.runs.classifier import Classifier
from neonate.synthetic.still_lifes import cue_conflicts

_TRIALS = 400
_SHAPE_AND_TEXTURE = re.compile(r"(.+?)\d+-(.+?)\d+")


class Decisions(NamedTuple):
    by_shape: int
    by_either: int

    @property
    def share(self) -> float:
        return self.by_shape / self.by_either


@torch.no_grad()
def drawn_shape_bias(classifier: Classifier) -> Decisions:
    """Whether an object's features lie nearer to its shape in another material, or to another
    shape in its material (Ritter et al. 2017). This needs no class in common with the run.
    """
    backbone, size = classifier.model.network.backbone, classifier.model.size
    images = cue_conflicts(_TRIALS, min(max(size), 128)).flatten(0, 1)
    with full_precision(classifier.device):
        batches = images.split(classifier.batch_size)
        features = torch.cat(
            [backbone(resize(each.to(classifier.device), *size)) for each in batches]
        )
    sample, *matches = (features - features.mean(0)).chunk(3)
    same_shape, same_material = (F.cosine_similarity(sample, each) for each in matches)
    return Decisions(int((same_shape > same_material).sum()), _TRIALS)


def given_shape_bias(classifier: Classifier, folder: Path) -> Decisions:
    """Of the answers that name either cue, those that name the shape (Geirhos et al. 2019)."""
    known, conflicts = set(classifier.classes), []
    for path, _ in images_in(folder) if folder.is_dir() else ():
        cues = _SHAPE_AND_TEXTURE.fullmatch(Path(path).stem)
        if cues and cues[1] != cues[2] and known.issuperset(cues.groups()):
            conflicts.append((path, *cues.groups()))
    if not conflicts:
        raise InputError(
            f"'{folder}' has no image named SHAPE1-TEXTURE2 after two of the run's classes, "
            f"{some(classifier.classes)}."
        )
    paths, shapes, textures = zip(*conflicts, strict=True)
    answers = [classifier.classes[index] for index in classifier.probabilities(paths).argmax(1)]
    by_shape, by_texture = (
        sum(map(str.__eq__, answers, cue, strict=True)) for cue in (shapes, textures)
    )
    if not by_shape + by_texture:
        raise InputError(
            f"The run names neither the shape nor the texture of any image in '{folder}'."
        )
    return Decisions(by_shape, by_shape + by_texture)
