"""The words that a model gives to examples, and how good they are."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from huelex import Lexicon
from recipes.data import data_path
from recipes.describe import sampling
from recipes.describe.examples import Example
from recipes.describe.losses import Objective
from recipes.describe.network import Describer

# "subject" gives no box, and "cropped" makes the box the whole picture.
View = Literal["box", "tighter", "looser", "mask", "subject", "cropped"]
Bytes = NDArray[np.uint8]
Corners = NDArray[np.float64]

# Intel's network knows only these.
_PEER_TERMS = ("white", "grey", "yellow", "red", "green", "blue", "black")


class Words(NamedTuple):
    terms: NDArray[np.str_]
    confidences: NDArray[np.float64]


def is_right(examples: Sequence[Example], terms: NDArray[np.str_]) -> NDArray[np.bool_]:
    return np.array([said in (e.term, e.also) for e, said in zip(examples, terms, strict=True)])


def _scaled(box: Corners, scale: float) -> Corners:
    centre = np.tile(box[:2] + box[2:], 2) / 2
    return np.asarray(centre + (box - centre) * scale)


def _viewed(example: Example, view: View) -> tuple[Bytes, Corners]:
    picture = example.picture()
    box = np.array(example.box or (0, 0, *picture.shape[1::-1]), np.float64)
    if view == "cropped":
        x0, y0, x1, y1 = np.rint(box).clip(0).astype(int)
        picture = picture[y0:y1, x0:x1]
        return picture, np.array([0, 0, *picture.shape[1::-1]], np.float64)
    box = _scaled(box, {"tighter": 0.85, "looser": 1.15}.get(view, 1))
    return picture, box.clip(0, picture.shape[1::-1] * 2)


def shipped_words(lexicon: Lexicon, examples: Sequence[Example], view: View) -> Words:
    """By `Lexicon.describe` itself."""
    regions = []
    for example in examples:
        picture, box = _viewed(example, view)
        if view == "mask":
            regions += lexicon.describe(picture, masks=example.region())
        else:
            regions += lexicon.describe(picture, None if view == "subject" else [box])
    return Words(np.array([r.term for r in regions]), np.array([r.confidence for r in regions]))


def model_words(
    model: Describer, lexicon: Lexicon, examples: Sequence[Example], view: View
) -> Words:
    """By a model in PyTorch, on the core's samples and with its second and third looks."""
    objective, labels, confidences = Objective(lexicon), [], []
    square = np.pad(np.ones((sampling.INNER, sampling.INNER), np.bool_), sampling.MARGIN)
    for example in examples:
        picture, box = _viewed(example, view)
        boxes = np.array([_scaled(box, scale) for scale in (1, 0.85, 1 / 0.85)])
        sizes = np.array([picture.shape[1::-1]] * 3)
        x, y = sampling.box_points(sampling.whole_pixels(boxes, sizes), sizes)
        mask = example.region() if view == "mask" else None
        inside = np.array([square] * 3) if mask is None else square & mask[y, x]
        rgb = torch.tensor(picture[y, x]).permute(0, 3, 1, 2).contiguous() / 255
        scene = torch.tensor(sampling.scene_samples(picture)).expand(3, -1, -1) / 255
        with torch.no_grad():
            chances = objective.probabilities(model(rgb, torch.tensor(inside), scene)).numpy()
        sums = chances.cumsum(axis=0)
        decisive = np.ptp(np.sort(sums)[:, -2:], axis=1) >= 0.35
        said = chances.argmax(axis=1)
        looks = 1 + int(np.argmax(decisive | (mask is not None, said[0] == said[1], True)))
        said = said[:looks]
        labels.append(said[sums[looks - 1, said].argmax()])
        confidences.append(sums[looks - 1, labels[-1]] / looks)
    return Words(np.array(lexicon.terms)[labels], np.array(confidences))


def by_fold(examples: Sequence[Example], words: Callable[[int, list[Example]], Words]) -> Words:
    """Calls `words` on the examples of each fold, and gives the answers in the examples' order."""
    folds = np.array([example.fold for example in examples])
    parts = [words(int(k), [e for e in examples if e.fold == k]) for k in np.unique(folds)]
    order = np.argsort(np.argsort(folds, kind="stable"))
    return Words(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


def peer_terms(network: Path, examples: Sequence[Example]) -> NDArray[np.str_]:
    """By Intel's vehicle-attributes-recognition-barrier-0039. This needs the [bench] extra."""
    import cv2
    import openvino

    compiled = openvino.Core().compile_model(network, "CPU", {"INFERENCE_NUM_THREADS": 1})
    said = []
    for example in examples:
        bgr = cv2.resize(_viewed(example, "cropped")[0], (72, 72))[..., ::-1]
        chances = compiled(bgr.transpose(2, 0, 1)[None].astype(np.float32))["color"]
        said.append(_PEER_TERMS[chances.argmax()])
    return np.array(said)


def within_peer_terms(examples: Sequence[Example]) -> NDArray[np.bool_]:
    return np.array([example.term in _PEER_TERMS for example in examples])


def calibration_curve(
    confidences: NDArray[np.float64], right: NDArray[np.bool_]
) -> list[tuple[float, float, int]]:
    """For each band of confidence: its mean, the share right, and the number of words."""
    bands = np.digitize(confidences, (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95))
    members = [bands == band for band in np.unique(bands)]
    return [(float(confidences[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def lamp_scores(lexicon: Lexicon) -> dict[str, float]:
    """How often each kind of lit lamp is named rightly, by the call in docs/guides/objects.md."""
    lights = np.load(data_path("traffic", "traffic_lights.npz"))
    names = ("red", "yellow", "green")
    lamps, said = lexicon.keep(*names), []
    for crop in lights["images"][:, :, 16:48]:
        vivid = np.ptp(crop, axis=2)
        said.append(lamps.describe(crop, masks=[vivid >= np.quantile(vivid, 0.98)])[0].term)
    right = np.array(said) == np.array(names)[lights["label"]]
    each = {name: float(right[lights["label"] == k].mean()) for k, name in enumerate(names)}
    return {"all": float(right.mean()), **each}
