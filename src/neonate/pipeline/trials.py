"""Quick trials on a sample of the training images, for choices that their headers cannot settle.

A trial fits a ridge regression to features from the package's weights. Its score is the share of
the labels' variance that it explains with each image left out in turn, from 0 for chance to 1.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from neonate.console import say, silenced
from neonate.data.decoded_sets import decode_all
from neonate.data.families import connected
from neonate.data.images import Images, spread
from neonate.data.labels import strata
from neonate.data.prepare import Prepared
from neonate.devices import autocast, has_bf16
from neonate.models.fast import FastNetwork
from neonate.models.network import as_batch
from neonate.runs.start import shipped_backbone

_SAMPLE, _LEAST_SAMPLE, _MOST_STRATA = 96, 24, 6
_ERROR_SAMPLE, _LEAST_OF_A_CLASS = 600, 15
_RIDGES = (0.03, 0.3, 3)
_EARLY_GROUPS = 2  # These see fine detail, at half the cost.
_AT_CHANCE, _CLEAR_GAIN, _NEARLY_AS_GOOD = 0.1, 0.3, 0.05
_CPU = torch.device("cpu")  # So that the choice does not depend on the device.


class Trials:
    def __init__(self, data: Prepared) -> None:
        self._data = data

    def colours(self) -> tuple[int, int, int]:
        """The bands, numbered from 1, for starting weights to see as red, green and blue."""
        bands = range(self._data.spec.channels)
        usual = (*bands, 1)[:3]
        best = usual
        if self._can_tell:
            alone = {band: self._score(self._pixels[..., [band] * 3]) for band in bands}
            ranked = sorted(bands, key=alone.__getitem__, reverse=True)
            candidates = [usual, (ranked[0],) * 3, (*ranked[:2], ranked[0]), (*ranked, 0)[:3]]
            scores = [self._score(self._pixels[..., list(each)]) for each in candidates]
            scores[0] += _NEARLY_AS_GOOD
            best = candidates[int(np.argmax(scores))]
        return best[0] + 1, best[1] + 1, best[2] + 1

    def enlargement(self, most: float, colours: Sequence[int]) -> float:
        """By how much, up to `most`, to multiply the sides so that the labels show."""
        if most < 2 or not self._can_tell:
            return 1
        bands = [band - 1 for band in colours]

        def score_at(factor: float) -> float:
            spec = self._data.spec.at(self._data.spec.size.times(factor))
            with silenced():
                images = decode_all(self._sample.items, spec, survey=False).images
            return self._score(images.read(slice(None))[..., bands], _EARLY_GROUPS)

        plain = max(0.0, self._score(self._pixels[..., bands]))
        if plain > 1 - 1.5 * _CLEAR_GAIN:
            return 1
        # The dearest trial is only for images that show nothing at a usual size.
        for factor in dict.fromkeys(min(most, each) for each in (4, 8)[: 1 + (plain < _AT_CHANCE)]):
            if (enlarged := score_at(factor)) > plain + _CLEAR_GAIN:
                while factor >= 3 and score_at(0.75 * factor) > enlarged - _NEARLY_AS_GOOD:
                    factor *= 0.75
                say(
                    f"The labels need more pixels. In a trial on {len(self._sample)} training "
                    f"images, {self._data.spec.size} px explained {plain:.0%} of them and a larger "
                    f"size {enlarged:.0%}. This takes longer; --size overrules it."
                )
                return factor
        return 1

    def frozen_error(self) -> float:
        """The share of a sample that the frozen features get wrong, or 1 if that is not known."""
        labels = self._data.learned.labels
        images, targets = self._chosen(_ERROR_SAMPLE, _ERROR_SAMPLE // _LEAST_OF_A_CLASS)
        counts = targets.sum(0)
        is_whole = len(counts) == len(set(labels)) and counts.min() >= _LEAST_OF_A_CLASS
        # An image's own group would give its label away.
        families = len(connected([item.identities for item in images.items]))
        if not is_whole or families < max(_ERROR_SAMPLE / 2, 0.9 * len(images)):
            return 1
        guesses = left_out_guesses(self._features(images.read(slice(None))), targets)
        is_wrong = (guesses.argmax(1) != targets.argmax(1)).double()
        return float((is_wrong @ targets / counts).mean())

    @cached_property
    def _choice(self) -> tuple[Images, Tensor]:
        return self._chosen(_SAMPLE, _MOST_STRATA)

    def _chosen(self, count: int, most_strata: int) -> tuple[Images, Tensor]:
        """Equally many distinct pictures of the commonest strata, from as many groups as can be."""
        images = self._data.learned
        items, kinds = images.items, strata(images.labels, self._data.reading)
        firsts = {
            (family[0], kinds[index]): index
            for family in connected([item.identities for item in items])
            for index in reversed(family)
        }
        distinct = list(firsts.values())
        if len(distinct) < _SAMPLE / 2:
            distinct = list(
                {item.picture: at for at, item in reversed(list(enumerate(items)))}.values()
            )
        members = defaultdict(list)
        for index in sorted(distinct):
            members[kinds[index]].append(index)
        kept = Counter({kind: len(each) for kind, each in members.items()}).most_common(most_strata)
        parts = [np.array(members[kind])[spread(n, count // len(kept))] for kind, n in kept]
        numbers = torch.cat([torch.full((len(part),), n) for n, part in enumerate(parts)])
        return images.select(np.concatenate(parts)), torch.eye(len(parts)).double()[numbers]

    @property
    def _can_tell(self) -> bool:
        return len(self._sample) >= _LEAST_SAMPLE and self._choice[1].shape[1] > 1

    @property
    def _sample(self) -> Images:
        return self._choice[0]

    @cached_property
    def _pixels(self) -> np.ndarray:
        return self._sample.read(slice(None))

    @cached_property
    def _network(self) -> FastNetwork:
        return shipped_backbone()

    def _score(self, pixels: np.ndarray, groups: int | None = None) -> float:
        return explained_when_left_out(self._features(pixels, groups), self._choice[1])

    def _features(self, pixels: np.ndarray, groups: int | None = None) -> Tensor:
        batches = (
            torch.from_numpy(pixels).contiguous().split(max(1, 2**18 // pixels[0, ..., 0].size))
        )
        with torch.no_grad(), autocast(_CPU, "bf16" if has_bf16(_CPU) else "fp32"):
            features = [self._network.pooled_groups(as_batch(each), groups) for each in batches]
        return torch.cat(features).double()


def explained_when_left_out(features: Tensor, targets: Tensor) -> float:
    """R² of `left_out_guesses`."""
    error = (targets - left_out_guesses(features, targets)).square().sum()
    return float(1 - error / (targets - targets.mean(0)).square().sum().clamp(min=1e-9))


def left_out_guesses(features: Tensor, targets: Tensor) -> Tensor:
    """Each target, by the best of a few ridge regressions on the others. It has a closed form."""
    features = (features - features.mean(0)) / (features.std(0) + 1e-6)
    centred = targets - targets.mean(0)
    values, vectors = torch.linalg.eigh(features @ features.T / features.shape[1] + 1)
    inverses = ((vectors / (values + ridge)) @ vectors.T for ridge in _RIDGES)
    errors = (each @ centred / each.diag()[:, None] for each in inverses)
    return targets - min(errors, key=lambda each: float(each.square().sum()))
