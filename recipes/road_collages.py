"""More training frames, pasted together from the road crops, which have a class but no box."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import to_rgb
from huelex.nn import Batch, FitContext, Floats, Graph, Network, Trainer, train
from huelex.recognition.classifiers import add_compact_backbone
from huelex.recognition.detection import Scene
from huelex.recognition.detection._geometry import centers, extents, from_centers
from recipes.data import data_path

Bytes = NDArray[np.uint8]
Cutout = tuple[Bytes, str, Floats]  # a picture, its label, and the object's box in it

_CROP = 64
_CELL, _CELLS = 128, 5  # a collage is a square of cells, with an object in each
# Where the car is in a crop, by the crop's source. Those cut from the frames are not needed.
_CAR_BOXES = {"gti": (0.0, 0.07, 1.0, 0.95), "kitti_extracted": (0.0, 0.13, 1.0, 0.87)}


def collages(frames: Sequence[Scene], left_out: int | None, context: FitContext) -> list[Scene]:
    """Scenes made from `frames` and from the crops of every fold but `left_out`."""
    objects, clutter = (_crops(name, left_out) for name in ("objects", "clutter"))
    cutouts: list[Cutout] = []
    for source, box in _CAR_BOXES.items():
        for crop in objects["images"][np.char.startswith(objects["source"], source)]:
            cutouts.append((crop, "car", np.array(box, np.float32) * _CROP))
    signs = objects["images"][objects["source"] == "gtsdb_sign"]
    boxes = locate_signs(signs, frames, context)
    cutouts += [(crop, "sign", box) for crop, box in zip(signs, boxes, strict=True)]
    order = context.rng.permutation(len(cutouts))
    return [
        _collage([cutouts[i] for i in part], clutter["images"], context.rng)
        for part in np.array_split(order, len(order) // _CELLS**2 + 1)
    ]


def _crops(name: str, left_out: int | None) -> dict[str, Any]:
    with np.load(data_path("traffic", f"traffic_{name}.npz")) as arrays:
        kept = arrays["fold"] != left_out
        return {key: arrays[key][kept] for key in ("images", "source")}


def locate_signs(crops: Bytes, frames: Sequence[Scene], context: FitContext) -> Floats:
    """Model-labelled boxes for the loose sign crops, from a network taught on the frames' signs."""
    rng, size, batch = context.rng, 32, 64
    known = [(scene, scene.boxes[np.array(scene.labels, str) == "sign"]) for scene in frames]
    pictures = [p for scene, boxes in known if len(boxes) for p in [scene.pixels()] * len(boxes)]
    truth = np.concatenate([boxes for _, boxes in known])

    def next_batch() -> Batch:
        chosen = rng.integers(len(truth), size=batch)
        boxes = truth[chosen]
        sides = extents(boxes).max(axis=1, keepdims=True) * rng.uniform(1.05, 2, (batch, 1))
        middles = centers(boxes) + (sides - extents(boxes)) * rng.uniform(-0.55, 0.55, (batch, 2))
        views = from_centers(middles, sides * np.exp(rng.normal(0, 0.04, (batch, 2))))
        windows = _core.nn.resize([pictures[i] for i in chosen], size, size, views)
        wanted = (boxes - np.tile(middles, 2)) / np.tile(extents(views), 2)
        mirrored, upturned = rng.random((2, batch)) < [[0.5], [0.3]]
        tints = rng.normal(0, 0.1, (batch, 3)) + rng.normal(-0.2, 0.5, (batch, 1))
        _core.nn.recolor(windows, np.exp(tints, dtype=np.float32), mirrored)
        windows[upturned] = windows[upturned, ::-1]
        wanted[mirrored, 0::2] = -wanted[mirrored, 2::-2]
        wanted[upturned, 1::2] = -wanted[upturned, 3::-2]
        return windows, lambda outputs: np.clip(5 * (outputs - 4 * wanted), -1, 1) / batch

    graph = Graph()
    graph.image(size, contrast=True)
    add_compact_backbone(graph, rng)
    graph.convolution(graph.last, rng.normal(0, 0.02, (*Network(graph).output_ports[0][1:], 4)))
    trainer = Trainer(graph, context.threads)
    network = Network(
        train(trainer, next_batch, 1500, context, learning_rate=0.006, weight_decay=0.1)
    )
    plain, mirrored = (network.score(view) for view in (crops, crops[:, :, ::-1]))
    mirrored[:, 0::2] = -mirrored[:, 2::-2]
    return np.asarray(((plain + mirrored) / 8 + 0.5) * _CROP, np.float32)


def _collage(cutouts: Sequence[Cutout], clutter: Bytes, rng: np.random.Generator) -> Scene:
    tiles = _CELLS * _CELL // _CROP
    grid = clutter[rng.integers(len(clutter), size=(tiles, tiles))]
    canvas = grid.transpose(0, 2, 1, 3, 4).reshape(tiles * _CROP, -1, 3).astype(np.float32)
    boxes = []
    for cell, (crop, _, box) in enumerate(cutouts):
        # The crop's edge is drawn outwards and fades, so that no seam marks the box.
        margin = 8
        patch = np.pad(crop, ((margin, margin), (margin, margin), (0, 0)), "edge")
        ramp = np.minimum(np.arange(len(patch)) / margin, 1)
        alpha = np.outer(*[np.minimum(ramp, ramp[::-1])] * 2)[..., None]
        y, x = np.array(divmod(cell, _CELLS)) * _CELL + rng.integers(
            8, _CELL - len(patch) - 7, size=2
        )
        place = canvas[y : y + len(patch), x : x + len(patch)]
        place += alpha * (patch - place)
        boxes.append(box + margin + [x, y, x, y])
    return Scene(canvas.round().astype(np.uint8), boxes, [label for _, label, _ in cutouts])


def cars_without_signs(frames: Sequence[Scene]) -> list[Scene]:
    """The larger cars, cut out as background for signs: their lamps are red and round."""
    scenes = []
    for scene in frames:
        if "car" in scene.labels:
            picture = to_rgb(scene.pixels())
            for x0, y0, x1, y1 in scene.boxes[extents(scene.boxes).min(axis=1) >= 40].astype(int):
                scenes.append(Scene(picture[y0:y1, x0:x1].copy(), labeled=["sign"]))
    return scenes


def signs_without_cars(frames: Sequence[Scene]) -> list[Scene]:
    """More background for cars: the sign frames, whose cars have no boxes, upside down."""
    unlabeled = [scene for scene in frames if not scene.is_labeled("car")]
    return [Scene(to_rgb(scene.pixels())[::-1], labeled=["car"]) for scene in unlabeled]


def through_other_cameras(frames: Sequence[Scene], rng: np.random.Generator) -> list[Scene]:
    """The car frames with other tone curves, haze and colours: they all come from one camera."""
    scenes = []
    for scene in frames:
        if scene.is_labeled("car"):
            haze = rng.uniform(0, 0.2)
            curve = haze + (rng.uniform(0.8, 1) - haze) * np.linspace(0, 1, 256) ** rng.uniform(
                0.6, 1
            )
            picture = (255 * curve).astype(np.uint8)[
                to_rgb(scene.pixels())[..., rng.permutation(3)]
            ]
            scenes.append(copy.copy(scene))
            scenes[-1].image = picture
    return scenes
