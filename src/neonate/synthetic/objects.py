"""Solid objects made of parts, seen from any side by casting parallel rays.

Each part is the unit cube cut by an ellipsoid, which gives boxes, cylinders and eggs alike.
The world's axes are x along the body, y downward and z across it.
"""

from math import pi

import torch
from torch import Tensor
from torch.nn import functional as F

from neonate.synthetic.drawing import Dice, coordinates

_LIMBS = 6  # Each has a mirror twin, as most animals and vehicles are symmetric.
PARTS = 1 + 2 * _LIMBS
FAR = 10.0


class Objects:
    """A fixed catalogue of objects. Every view of one redraws its pose and proportions."""

    def __init__(self, dice: Dice, count: int) -> None:
        every = torch.arange(count, device=dice.device)
        centres = [torch.zeros(count, 3, device=dice.device)]
        axes = [torch.diag_embed(dice.log_uniform(0.2, 0.6, count, 3))]  # Half-axes, as columns.
        axes[0][:, 0, 0] *= 1.4
        for limb in range(_LIMBS):
            parent = dice.integers(limb + 1, count) * dice.chance(0.55, count)
            outward = dice.normal(1, count, 3)
            outward[:, 2] *= dice.chance(0.55, count)  # The others sit on the midline.
            outward = F.normalize(outward)
            parent_axes = torch.stack(axes, 1)[every, parent]
            joint = torch.stack(centres, 1)[every, parent] + _times(parent_axes, outward)
            length = dice.uniform(0.2, 0.55, count, 1) * 0.88**limb
            radii = length * dice.log_uniform(0.18, 1.1, count, 3)
            radii.scatter_(1, outward.abs().argmax(1, keepdim=True), length)
            tilt = dice.normal(0.6, count, 3) * dice.chance(0.6, count, 1)
            tilt[:, :2] *= outward[:, 2:] != 0
            axes.append(_rotation(tilt) * radii[:, None])
            centres.append(joint + 0.6 * _times(axes[-1], outward))

        twins = [*range(_LIMBS + 1), *range(1, _LIMBS + 1)]
        mirror = torch.ones(PARTS, 3, device=dice.device)
        mirror[_LIMBS + 1 :, 2] = -1
        self.centres = torch.stack(centres, 1)[:, twins] * mirror
        self.axes = torch.stack(axes, 1)[:, twins] * mirror[..., None]
        reach = self.axes.norm(dim=-1)
        low, high = (self.centres - reach).amin(1), (self.centres + reach).amax(1)
        radius = (high - low).amax(1).view(-1, 1, 1) / 2
        self.centres = (self.centres - (low + high)[:, None] / 2) / radius
        self.axes = self.axes / radius[..., None]
        # The ellipsoid's weight on each axis: 1 rounds the part there, 0.3 leaves it square.
        is_round = dice.uniform(0, 1, count, _LIMBS + 1, 3) < dice.uniform(0.1, 1.5, count, 1, 1)
        self.roundness = torch.where(is_round, 1.0, 0.3)[:, twins]
        self.trimmed = dice.chance(0.4, count, _LIMBS + 1)[:, twins]  # In the second material.
        self.trimmed[:, 0] = False

    def view(self, dice: Dice, which: Tensor, side: int) -> tuple[Tensor, Tensor]:
        """At each pixel, the depth (`FAR` beside the object) and the nearest part's index."""
        count = len(which)
        angles = dice.normal(0.2, count, 3)
        angles[:, 0] += 0.2  # Things are seen from a little above.
        angles[:, 1] = dice.normal(0.7, count) + pi * dice.integers(2, count)
        stretch = dice.uniform(0.65, 1.15, count, 1, 1) * dice.normal(0.08, count, 1, 3).exp()
        camera = (_rotation(angles) * stretch)[:, None]
        centres = _times(camera, self.centres[which] + dice.normal(0.03, count, PARTS, 3))
        centres += dice.normal(0.12, count, 1, 3)
        centres[:, 1:, 0] += FAR * dice.chance(0.05, count, PARTS - 1)  # A limb goes missing.
        axes = camera @ _rotation(dice.normal(0.12, count, PARTS, 3)) @ self.axes[which]
        axes = axes * dice.normal(0.12, count, PARTS, 1, 3).exp()

        bend = dice.smooth_noise(count, 2, 4, side) * dice.uniform(0, 0.07, count, 1, 1, 1)
        fur = dice.smooth_noise(count, 2, 20, side) * dice.log_uniform(1e-3, 0.025, count, 1, 1, 1)
        points = (coordinates(side, dice.device) + bend + fur).flatten(2)
        depth, part = _cast(points, centres, axes, self.roundness[which]).min(1)
        return depth.view(count, side, side), part.view(count, side, side)


def _cast(points: Tensor, centres: Tensor, axes: Tensor, roundness: Tensor) -> Tensor:
    """(N, parts, pixels): the depth at which each pixel's ray enters each part."""
    to_part = torch.linalg.inv_ex(axes).inverse
    # In a part's own frame the ray is `origin @ (x, y, 1) + depth * heading`.
    origin = torch.cat([to_part[..., :2], -_times(to_part, centres)[..., None]], -1)
    heading = to_part[..., 2:]
    heading = torch.where(heading.abs() < 1e-3, 1e-3, heading)
    x, y = points.unbind(1)
    linear = torch.stack([x, y, torch.ones_like(x)], 1)

    def at_pixels(coefficients: Tensor, terms: Tensor) -> Tensor:
        return (coefficients.flatten(1, 2) @ terms).unflatten(1, coefficients.shape[1:3])

    between_faces = at_pixels(-origin / heading, linear)
    half_span = heading.abs().reciprocal()

    # The ellipsoid is met at `middle` plus or minus the root of a quadratic form in (x, y, 1).
    weighted = heading * roundness[..., None]
    leading = weighted.mT @ heading
    middle = -(weighted.mT @ origin) / leading
    form = middle.mT @ middle - origin.mT @ (origin * roundness[..., None]) / leading
    form[..., 2:, 2:] += 1 / leading
    quadratic = (linear[:, :, None] * linear[:, None]).flatten(1, 2)
    squared = at_pixels(form.flatten(2)[:, :, None], quadratic)[:, :, 0]
    half_chord, middle = squared.clamp(min=0).sqrt(), at_pixels(middle, linear)[:, :, 0]

    enter = torch.maximum((between_faces - half_span).amax(2), middle - half_chord)
    leave = torch.minimum((between_faces + half_span).amin(2), middle + half_chord)
    return torch.where(enter < leave, enter, FAR)


def _times(matrices: Tensor, vectors: Tensor) -> Tensor:
    return (matrices @ vectors[..., None])[..., 0]


def _rotation(angles: Tensor) -> Tensor:
    """Turn about y, then x, then z, by `angles` (..., 3) given in the order x, y, z."""
    (cx, cy, cz), (sx, sy, sz) = angles.cos().unbind(-1), angles.sin().unbind(-1)
    rows = [
        (cz * cy - sz * sx * sy, -sz * cx, cz * sy + sz * sx * cy),
        (sz * cy + cz * sx * sy, cz * cx, sz * sy - cz * sx * cy),
        (-cx * sy, sx, cx * cy),
    ]
    return torch.stack([torch.stack(row, -1) for row in rows], -2)
