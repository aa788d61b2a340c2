"""Objects pasted on other pictures (Dwibedi et al., 2017), at any place, size and tilt.

A dash-cam sees every object near the horizon, from its own height. These have no horizon.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from huelex.nn import Floats
from huelex.recognition.detection import Scene
from huelex.recognition.detection._geometry import intersection_areas
from recipes.road.cutouts import Cutouts, outline_box, trimmed
from recipes.road.design import HEIGHT, WIDTH
from recipes.road.drawn_cars import drawn_car
from recipes.road.drawn_vessels import drawn_vessel
from recipes.road.frames import picture_of
from recipes.road.sign_cutouts import SignCutouts

_KINDS = {
    "web car": 0.13,
    "drawn car": 0.09,
    "car": 0.03,
    "model": 0.1,
    "bust": 0.08,
    "person": 0.1,
    "sign": 0.2,
    "vessel": 0.09,
    "decoy": 0.18,
}
_ATTEMPTS = 19
_WEIGHT = 0.2  # of a pasted object, against a real one


def collages(
    frames: Sequence[Scene], others: Sequence[Scene], count: int, rng: np.random.Generator
) -> list[Scene]:
    """A third lie on the bare road of `frames`, and the rest on `others`. Those labelled for
    signs are preferred, since only there does a decoy teach that it is no sign."""
    cutouts, signs, scenes = Cutouts(frames, rng), SignCutouts(rng), []
    shares = np.array([1 + 4 * scene.is_labeled("sign") for scene in others])
    for i in range(count):
        base = others[rng.choice(len(others), p=shares / shares.sum())]
        if i % 3 == 0:
            base = _bare_road(frames, rng)
            ground = picture_of(base).astype(np.float32)
        canvas = picture_of(base).astype(np.float32)
        boxes, labels, taken = list(base.boxes), list(base.labels), [*base.boxes, *base.ignored]
        for kind in rng.choice(list(_KINDS), _ATTEMPTS, p=list(_KINDS.values())):
            label, cutout = _draw(kind, cutouts, signs, ground, rng)
            box = _paste(canvas, cutout, np.array(taken).reshape(-1, 4), rng)
            taken += [] if box is None else [box]
            if box is not None and label:
                boxes.append(box)
                labels.append(label)
        # Compression gives the pasted and the real the same grain.
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
        _, data = cv2.imencode(".jpg", canvas.clip(0, 255).astype(np.uint8), quality)
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)
        scenes.append(
            Scene(image, boxes, labels, labeled=base.labeled, ignored=base.ignored, weight=_WEIGHT)
        )
    return scenes


def _bare_road(frames: Sequence[Scene], rng: np.random.Generator) -> Scene:
    """The lit ground below a frame's objects, stretched, and perhaps turned, as if from above."""
    while True:
        scene = frames[int(rng.integers(len(frames)))]
        top = int(scene.boxes[:, 3].max(initial=HEIGHT / 2))
        if top < HEIGHT - 90 and (ground := picture_of(scene)[top:]).mean() > 50:
            ground = np.ascontiguousarray(np.rot90(ground, rng.choice([0, 0, 1, 2])))
            return Scene(np.asarray(cv2.resize(ground, (WIDTH, HEIGHT)), np.uint8))


def _draw(
    kind: str, cutouts: Cutouts, signs: SignCutouts, ground: Floats, rng: np.random.Generator
) -> tuple[str | None, Floats]:
    """A label, and a cutout at its size and tilt."""
    label: str | None
    if kind in ("web car", "car"):
        label, cutout = "car", cutouts.web_car() if kind == "web car" else cutouts.from_frame("car")
        # From above, a car may point anywhere, and one that points at the camera is tall.
        tilt = rng.uniform(-90, 90) if rng.random() < 0.15 else rng.normal(0, 8)
        stretch = rng.uniform(1, 2) if rng.random() < 0.25 else 1
    elif kind == "drawn car":
        label, cutout, tilt, stretch = "car", drawn_car(rng), 0, 1
    elif kind == "sign":
        label, cutout, tilt, stretch = "sign", signs.draw(), rng.normal(0, 3), rng.uniform(1, 1.25)
    elif kind == "vessel":
        label, cutout, tilt, stretch = None, drawn_vessel(rng), rng.normal(0, 3), 1
    elif kind == "decoy":
        label, cutout, tilt = None, cutouts.decoy(ground), rng.normal(0, 8)
        stretch = rng.uniform(1, 3) if rng.random() < 0.35 else 1  # as upright as a person
    else:
        makers = {"model": cutouts.person, "bust": cutouts.bust}
        cutout = makers[kind]() if kind in makers else cutouts.from_frame("person")
        label, tilt, stretch = "person", rng.normal(0, 4), rng.uniform(0.8, 1.15)
    height, width = cutout.shape[0] * stretch, cutout.shape[1]
    # The giants teach the fine pass that a head or a bonnet is no object.
    sides = (170, 340) if rng.random() < 0.15 else (36, 170)
    if kind == "sign" and rng.random() < 0.85:
        sides = 12, 48
    scale = np.exp(rng.uniform(*np.log(sides))) / max(height, width)
    scale *= 1.5 if kind == "drawn car" else 1  # for its margin
    size = max(round(width * scale), 4), max(round(height * scale), 4)
    cutout = np.asarray(cv2.resize(cutout, size, interpolation=cv2.INTER_AREA), np.float32)
    side = int(np.hypot(*size)) + 2
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), tilt, 1)
    turn[:, 2] += (side - np.array(size)) / 2
    cutout[..., :3] *= cutout[..., 3:]
    return label, trimmed(np.asarray(cv2.warpAffine(cutout, turn, (side, side)), np.float32), 0.05)


def _paste(
    canvas: Floats, cutout: Floats, taken: Floats, rng: np.random.Generator
) -> Floats | None:
    """Put a premultiplied cutout where it hides next to nothing, and return its box."""
    size = np.array(cutout.shape[1::-1])
    solid = outline_box(cutout, 0.45)
    room = canvas.shape[1::-1] - size
    for _ in range(4 if room.min() > 0 else 0):
        start = rng.integers(room)
        box: Floats = (np.tile(start, 2) + solid).astype(np.float32)
        hidden = intersection_areas(box[None], taken)[0] / (taken[:, 2:] - taken[:, :2]).prod(1)
        if hidden.max(initial=0) < 0.2:
            under = canvas[start[1] :, start[0] :][: size[1], : size[0]]
            light = np.clip(under.mean() / 110, 0.5, 1.1) ** rng.random()
            under[:] = under * (1 - cutout[..., 3:]) + cutout[..., :3] * light
            return box
    return None
