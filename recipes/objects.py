"""Scores context, `describe` and streams: `python -m recipes.objects`.

Each photograph is named by a lexicon that was fitted without it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans, vq

import huelex
from huelex import Lexicon
from recipes.data import data_path, read_rows
from recipes.naming_data import Bytes, Photograph, chart, load_photographs, row_colors
from recipes.photo import fold_lexicons

Box = tuple[int, int, int, int]
# Linear sRGB of a black body, relative to one at 6504 K.
CASTS = {
    3000: (1.0, 0.507, 0.155),
    4000: (1.0, 0.692, 0.38),
    5000: (1.0, 0.84, 0.633),
    8000: (0.761, 0.844, 1.0),
    9000: (0.67, 0.779, 1.0),
}


def under_cast(image: Bytes, light: Sequence[float], clip: bool) -> Bytes:
    """Relights a picture, keeping either its luminance (and clipping) or its strongest channel."""
    gains = np.divide(light, np.dot(light, [0.2126, 0.7152, 0.0722]) if clip else 1)
    level = np.arange(256)[:, None] / 255
    linear = np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)
    linear = np.minimum(linear * gains, 1)
    level = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.asarray(np.rint(255 * level).astype(np.uint8)[image, np.arange(3)])


def pixel_scores(
    lexicons: Sequence[Lexicon], relight: Callable[[Bytes], Bytes] = np.asarray
) -> NDArray[np.float64]:
    """The photograph score without and with context."""
    scores = []
    for photo in load_photographs():
        lexicon, image = lexicons[photo.fold], relight(photo.image)
        scores.append(
            [lexicon.shares(image, photo.mask, context=c)[photo.label] for c in (False, True)]
        )
    return np.asarray(np.mean(scores, axis=0))


def bounding_box(mask: NDArray[np.bool_]) -> Box:
    y, x = np.nonzero(mask)
    return int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1


def object_scores(lexicons: Sequence[Lexicon]) -> dict[str, float]:
    plsa = np.load(data_path("naming", "peers", "plsa_w2c.npz"))
    plsa_terms, plsa_table = plsa["terms"], plsa["prob"].argmax(axis=-1)
    css = read_rows("naming", "peers", "css_colours.csv")
    css_lab = huelex.rgb_to_lab(row_colors(css))

    def plsa_vote(pixels: Bytes) -> str:
        return str(plsa_terms[np.bincount(plsa_table[tuple(pixels.T // 8)]).argmax()])

    def largest_cluster(pixels: Bytes) -> str:
        sample = pixels[:: max(1, len(pixels) // 2000)].astype(np.float64)
        centres = kmeans(sample, 3, iter=3, rng=np.random.default_rng(0))[0]
        largest = centres[np.bincount(vq(sample, centres)[0]).argmax()]
        distances = np.linalg.norm(css_lab - huelex.rgb_to_lab(largest / 255), axis=1)
        return css[int(distances.argmin())]["basic_term"]

    def answers(photo: Photograph) -> dict[str, str | None]:
        lexicon = lexicons[photo.fold]
        x0, y0, x1, y1 = box = bounding_box(photo.mask)
        boxed = photo.image[y0:y1, x0:x1].reshape(-1, 3)
        return {
            "mask, describe": lexicon.describe(photo.image, masks=[photo.mask])[0].term,
            "mask, plain vote": lexicon.terms[np.bincount(lexicon.label(photo.pixels)).argmax()],
            "mask, PLSA's vote": plsa_vote(photo.pixels),
            "box, describe": lexicon.describe(photo.image, boxes=[box])[0].term,
            "box, PLSA's vote": plsa_vote(boxed),
            "box, k-means and the nearest CSS name": largest_cluster(boxed),
        }

    rows = [(photo.label, answers(photo)) for photo in load_photographs()]
    return {way: float(np.mean([said[way] == label for label, said in rows])) for way in rows[0][1]}


def chart_labels_kept(lexicon: Lexicon, rows: int, columns: int) -> float:
    """On shuffled Berlin & Kay chips of 8 x 8 pixels: the share of right labels that stay so."""
    colors, votes = chart("berlin_kay")
    chips = np.random.default_rng(0).integers(0, len(colors), (rows, columns))
    chips = chips.repeat(8, axis=0).repeat(8, axis=1)
    truth = votes.argmax(axis=1)[chips]
    right = lexicon.label(colors[chips]) == truth
    return float((lexicon.label(colors[chips], context=True) == truth)[right].mean())


def lamp_scores(lexicon: Lexicon) -> dict[str, float]:
    """How often each kind of lit lamp is named rightly, by the call in docs/guides/objects.md."""
    lights = np.load(data_path("traffic", "traffic_lights.npz"))
    names = ("red", "yellow", "green")
    lamps = lexicon.drop(*(term for term in lexicon.terms if term not in names))
    said = []
    for crop in lights["images"]:
        vivid = np.ptp(crop[:, 16:48], axis=2)
        said.append(
            lamps.describe(crop[:, 16:48], masks=[vivid >= np.quantile(vivid, 0.98)])[0].term
        )
    right = np.array(said) == np.array(names)[lights["label"]]
    each = {name: float(right[lights["label"] == k].mean()) for k, name in enumerate(names)}
    return {"all": float(right.mean()), **each}


def still_changes(clip: Path, frames: int | None = None, context: bool = False) -> tuple[int, int]:
    """Label changes without and with a Stream, where no channel moved by more than 6 levels."""
    lexicon = huelex.load()
    stream = huelex.Stream(lexicon, context)
    named = (
        (frame.rgb().astype(np.int16), lexicon.label(frame, context=context), stream.label(frame))
        for frame in islice(huelex.read_video(clip), frames)
    )
    plain = steady = 0
    for before, after in pairwise(named):
        moved = np.abs(after[0] - before[0]) > 6
        still = ~(moved[..., 0] | moved[..., 1] | moved[..., 2])
        plain += int(np.count_nonzero((after[1] != before[1]) & still))
        steady += int(np.count_nonzero((after[2] != before[2]) & still))
    return plain, steady


def main() -> None:
    lexicons, photo = fold_lexicons(), huelex.load()
    neutral = pixel_scores(lexicons)
    print(f"Pixels right: {neutral[0]:.3f} plain, {neutral[1]:.3f} with context")
    for kelvin, light in CASTS.items():
        for clip in (False, True):
            lost = neutral - pixel_scores(lexicons, partial(under_cast, light=light, clip=clip))
            exposure = "same luminance" if clip else "no clipping"
            print(
                f"Lost at {kelvin} K, {exposure}: {lost[0]:.3f} plain, {lost[1]:.3f} with context"
            )
    for way, score in object_scores(lexicons).items():
        print(f"Objects right, {way}: {score:.3f}")
    for rows, columns in (6, 8), (12, 16), (30, 40), (60, 80), (135, 240):
        kept = chart_labels_kept(photo, rows, columns)
        print(f"Right labels kept on a chart of {8 * columns} x {8 * rows}: {kept:.3f}")
    for lamp, score in lamp_scores(photo).items():
        print(f"Traffic lamps right, {lamp}: {score:.3f}")
    for context in (False, True):
        plain, steady = still_changes(data_path("traffic", "solidWhiteRight.mp4"), context=context)
        print(f"Label changes in still areas, {context=}: {plain} alone, {steady} in a Stream")


if __name__ == "__main__":
    main()
