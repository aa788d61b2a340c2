"""Synthetic pictures with known names."""

from functools import cache

import numpy as np

from huelex import _core, nn
from huelex.reference.light import correct
from recipes.context.casts import CASTS

CLEAR = {
    "black": (12, 12, 12),
    "blue": (30, 70, 205),
    "brown": (115, 68, 32),
    "grey": (128, 128, 128),
    "green": (30, 165, 55),
    "orange": (245, 130, 25),
    "pink": (250, 155, 195),
    "purple": (120, 40, 160),
    "red": (205, 25, 35),
    "white": (248, 248, 248),
    "yellow": (245, 225, 35),
}


def enlarged(patches, size):
    return np.ascontiguousarray(patches.repeat(size, axis=0).repeat(size, axis=1))


def chart(rng, rows, columns, size=8):
    """Patches of the clear colours in random order."""
    colors = np.array(list(CLEAR.values()), np.uint8)
    return enlarged(colors[rng.integers(0, len(colors), (rows, columns))], size)


def under(image, cast):
    """The picture under one of `CASTS`, exposed so that nothing clips."""
    return correct(image.clip(0, 253), CASTS[cast])


@cache
def context_graphs():
    """Those of the context network and of the light network."""
    return tuple(
        nn.Network.from_native(_core.context_network(n)).graph for n in ("network", "light")
    )


def shaded(color, height=120, width=160):
    """A glossy surface: darker towards one side, with a highlight."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    gloss = 0.6 * np.exp(-((x - 0.2) ** 2 + y**2) / 0.02)[..., None]
    body = np.array(color) * (0.85 + 0.15 * x[..., None])
    return np.rint(body + gloss * (255 - body)).astype(np.uint8)
