from math import ceil

import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.transforms.v2 import functional as tv

from neonate import State, retina

IMAGES = torch.rand(3, 3, 32, 32, generator=torch.Generator().manual_seed(0))


def close(ours, theirs):
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)


@given(st.floats(0, 1))
def test_saturation_and_contrast_agree_with_torchvision(ratio):
    close(retina(IMAGES, State(saturation=ratio)), tv.adjust_saturation(IMAGES, ratio))
    close(retina(IMAGES, State(contrast=ratio)), tv.adjust_contrast(IMAGES, ratio))


@given(st.floats(0.1, 8))
def test_blur_agrees_with_torchvision(sigma):
    close(
        retina(IMAGES, State(blur=sigma)), tv.gaussian_blur(IMAGES, 2 * ceil(3 * sigma) + 1, sigma)
    )


@given(st.integers(4, 32))
def test_resizing_agrees_with_torchvision(side):
    close(retina(IMAGES, State(size=side / 32)), tv.resize(IMAGES, [side, side]))


@given(st.floats(0, 300))
def test_vision_at_an_age_depends_on_the_one_image(months):
    batch = IMAGES * torch.tensor([0.1, 1, 1]).view(3, 1, 1, 1)
    close(retina(batch, State(months=months))[:1], retina(batch[:1], State(months=months)))


def test_a_newborn_sees_grey_and_an_adult_sees_all():
    newborn = retina(IMAGES, State(months=0))
    close(newborn[:, 0], newborn[:, 2])
    assert newborn.std() < IMAGES.std() / 4
    assert (retina(IMAGES, State(months=300)) - IMAGES).abs().max() < 0.02
