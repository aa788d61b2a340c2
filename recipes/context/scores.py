"""Cross-validate context: python -m recipes.context.scores

Each picture is named by the library's own code, with a lexicon and networks that were all fitted
without its fold. The networks are kept as checkpoints. Unseen points, charts and flicker use the
shipped ones.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch

import huelex
from huelex import Lexicon, Light, _core
from huelex.io import as_pixels
from huelex.nn import Network
from recipes import photo, photo_extended
from recipes.context import light
from recipes.context.casts import CASTS
from recipes.context.points import named_points
from recipes.context.steadiness import still_changes
from recipes.context.training import CHECKPOINTS, checkpointed, imported
from recipes.data import data_path
from recipes.naming_data import BASIC_TERMS, FOLDS, Bytes, chart, load_photographs
from recipes.scene_data import Score, load_scenes, scene_scores

# Gives a picture of some fold its labels, as indices into BASIC_TERMS.
Namer = Callable[[Bytes, int], Bytes]


def plsa() -> Namer:
    with np.load(data_path("naming", "peers", "plsa_w2c.npz")) as file:
        order = np.array([BASIC_TERMS.index(term) for term in file["terms"]], np.uint8)
        table = order[file["prob"].argmax(axis=-1)]
    return lambda image, _: table[image[..., 0] >> 3, image[..., 1] >> 3, image[..., 2] >> 3]


def namer(lexicons: Sequence[Lexicon], networks: Sequence[Sequence[Network]] = ()) -> Namer:
    """Name by each fold's lexicon, in context if there are networks. Finer terms give parents."""
    parents = [BASIC_TERMS.index(photo_extended.PARENTS[term]) for term in lexicons[0].terms]

    def name(image: Bytes, fold: int) -> Bytes:
        lexicon = lexicons[fold]
        if networks:
            context, estimator = (network.native for network in networks[fold])
            labels = _core.label_with_network(lexicon.native, as_pixels(image), context, estimator)
        else:
            labels = lexicon.label(image)
        return np.array(parents, np.uint8)[labels]

    return name


def ebay_score(name: Namer, cast: str | None = None, exposure: float = 1) -> float:
    """With an `exposure` above 1, the brightest pixels clip."""
    red, green, blue = CASTS[cast] if cast else (1, 1, 1)
    lamp = Light((exposure * red, exposure * green, exposure * blue))
    shares = []
    for p in load_photographs():
        image = lamp.correct(p.image.clip(0, 253)) if cast else p.image
        shares.append((name(image, p.fold)[p.mask] == BASIC_TERMS.index(p.label)).mean())
    return float(np.mean(shares))


def report(title: str, name: Namer) -> None:
    regions = scene_scores(load_scenes(), lambda scene: name(scene.image, scene.fold))
    parts = ", ".join(f"{part} {score}" for part, score in regions.items())
    print(f"{title}: right / wrong: {parts}; eBay right {ebay_score(name):.3f}")


def unseen_score(name: Callable[[Bytes], Bytes]) -> Score:
    """On random points of pictures that nothing was fitted or tuned on."""
    results = []
    for file, points in named_points("test_points").items():
        labels = name(huelex.read_image(data_path("road", file))[..., :3])
        results += [(labels[y, x] == terms[0], labels[y, x] not in terms) for x, y, terms in points]
    return Score(*np.mean(results, axis=0))


def report_unseen() -> None:
    lexicon, peer = huelex.load(), plsa()
    print(f"Unseen points, right / wrong: PLSA {unseen_score(lambda image: peer(image, 0))}")
    for context in False, True:
        print(f"The same, {context=}: {unseen_score(partial(lexicon.label, context=context))}")


def chart_labels_kept(lexicon: Lexicon, width: int, height: int, side: int) -> float:
    """On shuffled Berlin & Kay chips of `side` pixels: the share of right labels that stay so."""
    colors, votes = chart("berlin_kay")
    chips = np.random.default_rng(0).integers(0, len(colors), (height // side, width // side))
    chips = chips.repeat(side, axis=0).repeat(side, axis=1)
    truth = votes.argmax(axis=1)[chips]
    right = lexicon.label(colors[chips]) == truth
    return float((lexicon.label(colors[chips], context=True) == truth)[right].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", type=Path, default=CHECKPOINTS, help="a folder")
    folder = parser.parse_args().checkpoints
    torch.set_num_threads(1)
    lexicons = photo.fold_lexicons()
    contexts = [imported(checkpointed(folder, own, fold)) for fold, own in enumerate(lexicons)]
    networks = list(zip(contexts, light.checkpointed(folder, range(FOLDS)), strict=True))
    finer = [photo_extended.fit_photo_extended(fold) for fold in range(FOLDS)]
    report("PLSA", plsa())
    for title, own in ("photo", lexicons), ("photo-extended", finer):
        report(title, namer(own))
        report(f"{title} in context", namer(own, networks))
    for case in product(CASTS, (1, 2)):
        alone, within = (ebay_score(namer(lexicons, used), *case) for used in ([], networks))
        print(
            f"eBay right, by cast and exposure {case}: {alone:.3f} alone, {within:.3f} in context"
        )

    report_unseen()
    sizes = (64, 48), (128, 96), (320, 240), (640, 480), (1920, 1080)
    kept = [chart_labels_kept(huelex.load(), *size, n) for size in sizes for n in (1, 2, 4, 8, 24)]
    print(f"Right labels kept on charts: at least {min(kept):.4f}")
    for context in False, True:
        plain, steady = still_changes(data_path("traffic", "solidWhiteRight.mp4"), context, 40)
        print(f"Label changes in still areas, {context=}: {plain} alone, {steady} in a Stream")


if __name__ == "__main__":
    main()
