import json

import numpy as np
import pytest

from neonate.data.decoding import ImageSpec, decode, describe, fit_levels


@pytest.fixture
def picture():
    """Smooth, 24 high and 40 wide, and different under every turn and mirror."""
    down, across = (np.linspace(0, 255, size).round().astype(np.uint8) for size in (24, 40))
    return np.dstack(np.broadcast_arrays(down[:, None], across[None, :], np.uint8(90)))


@pytest.fixture
def bands():
    """Makes 8-bit bands of noise, each of which spans 0 to 255."""

    def make(count):
        values = np.random.default_rng(count).integers(0, 256, (36, 40, count), np.uint8)
        values[0, 0], values[0, 1] = 0, 255
        return values

    return make


@pytest.fixture
def seen():
    """Decodes a source at its own size."""

    def pixels(source, levels=None, channels=None):
        shape = describe(source)
        spec = ImageSpec(channels or shape.channels, shape.height, shape.width, levels or {})
        return decode(source, spec).pixels.astype(int)

    return pixels


@pytest.fixture
def fitted():
    """Fits levels to some sources as training does, and reads them back as a run does."""

    def levels(*sources, stretch=True):
        spec = ImageSpec(describe(sources[0]).channels, 8, 8)
        extents = [decode(source, spec, identify=True).extent for source in sources]
        return json.loads(json.dumps(fit_levels([each for each in extents if each], stretch)))

    return levels
