"""The vote of a region, on 8-bit RGB."""

import numpy as np
from numpy.typing import NDArray

from huelex.reference import naming
from huelex.reference.color import Floats, convert

Bytes = NDArray[np.uint8]


def _softmax(z: Floats, sharpness: float) -> Floats:
    powers = np.exp(np.maximum(sharpness * (z - z.max(axis=-1, keepdims=True)), -25))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _vote(samples: Bytes, weights: Floats, parameters: Floats, space: str) -> Floats:
    lightness, a, b = convert(samples).T
    chroma = np.hypot(a, b)
    by_chroma = 0.01 + 0.27 / (chroma.mean() + 5)
    by_lightness = (
        max(lightness.mean() - 56, -6) / 22 * np.exp(-chroma.mean() / 22) / (lightness.std() + 3)
    )
    liking = by_chroma * (chroma - chroma.mean()) + by_lightness * (lightness - lightness.mean())
    z = naming.scores(convert(samples, space), parameters)
    votes = (weights * np.exp(np.clip(liking, -1.5, 1.2))) @ _softmax(z, 4)
    return np.asarray(votes / votes.sum())


def mask_votes(
    image: Bytes, mask: NDArray[np.bool_], parameters: Floats, space: str = "lab"
) -> Floats:
    """Each term's part of the vote in a mask."""
    pixels = image[mask]
    k = np.arange(min(len(pixels), 2048))
    samples = pixels[(256 * k + 99 * k % 256) * len(pixels) // (256 * len(k))]
    return _vote(samples, np.ones(len(k)), parameters, space)


def box_votes(
    image: Bytes, box: tuple[int, int, int, int], parameters: Floats, space: str = "lab"
) -> Floats:
    """Each term's part of the vote in a box of whole pixels within the picture."""
    corner, size = np.array(box[:2]), np.subtract(box[2:], box[:2])

    def pick(places: Floats) -> Bytes:
        points = corner + places * size
        x, y = points[((points >= 0) & (points < image.shape[1::-1])).all(axis=1)].astype(int).T
        return np.asarray(image[y, x])

    k = np.arange(256)
    places = (np.column_stack([99 * k % 256, k]) + 0.5) / 256
    sides = np.array([((i + 0.5) / 8, off) for i in range(8) for off in (-0.02, 1.02)], np.float32)
    samples, ring = pick(places), pick(np.vstack([sides, sides[:, ::-1]]).astype(float))
    prior = np.exp(-np.square(places - 0.5) @ [4, 6.5])
    differences = (convert(samples)[:, None] - convert(ring)) / [15, 30, 30]
    alike = np.maximum(1 - np.square(differences).sum(axis=2), 0).sum(axis=1)
    ramp = np.clip((np.average(alike <= 8, weights=prior) - 0.3) / 0.25, 0, 1)
    return _vote(samples, prior / (1 + 2 * ramp**2 * alike), parameters, space)
