"""Scores `describe`: `python -m recipes.objects`.

Each photograph is named by a lexicon that was fitted without it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans, vq

import huelex
from huelex import Lexicon
from recipes.data import data_path, read_rows
from recipes.naming_data import Bytes, Photograph, load_photographs, row_colors
from recipes.photo import fold_lexicons

Box = tuple[int, int, int, int]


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


def main() -> None:
    lexicons, photo = fold_lexicons(), huelex.load()
    for way, score in object_scores(lexicons).items():
        print(f"Objects right, {way}: {score:.3f}")
    for lamp, score in lamp_scores(photo).items():
        print(f"Traffic lamps right, {lamp}: {score:.3f}")


if __name__ == "__main__":
    main()
