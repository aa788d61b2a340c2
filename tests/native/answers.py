"""Writes inputs and the reference's answers for the native checks.

python -m tests.native.answers FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from skimage import data

import huelex
from huelex.color import SPACES
from huelex.nn import Graph, Network, pack_archive, write_archive
from huelex.recognition import SCNN, Detector, VisualHierarchy
from huelex.recognition.classifiers._compact import add_compact_net
from huelex.recognition.export import export
from huelex.reference import blobs, color, context, detection, naming, nn, regions, single_shot
from tests.naming.scenes import context_graphs
from tests.naming.shipped import describe_model
from tests.nn.fuzz import SAVED
from tests.nn.graphs import random_graph
from tests.recognition.detection import tiles, toys

WIDTH, HEIGHT = 134, 76
OBJECTS = [("ball", "red", (8, 10, 44, 46)), ("crate", "blue", (64, 26, 124, 66))]


def nv12(y, u, v):
    return np.rint(np.concatenate([y.ravel(), np.dstack([u, v]).ravel()]))


def naming_answers(noise, picture, lexicon, rng):
    parameters, photo = lexicon.parameters, data.astronaut()[::3, ::3][:HEIGHT, :WIDTH]
    planes = [rng.integers(0, 256, (HEIGHT // n, WIDTH // n)) for n in (1, 2, 2)]
    boxes = [box for _, _, box in OBJECTS] + [(0, 0, WIDTH, HEIGHT), (50, 3, 57, 70)]
    found = [regions.estimate_box(describe_model(), picture, box, parameters) for box in boxes]
    terms = naming.label(np.array([estimate.colors[0] for estimate, _ in found]), parameters)
    return {
        **{space: color.convert(noise, space) for space in SPACES},
        "memberships": naming.memberships(color.convert(noise), parameters),
        "labels": naming.label(noise, parameters),
        "noise_nv12": nv12(*planes),
        "noise_nv12_rgb": color.yuv_to_rgb(*planes, "bt709"),
        "photo": photo,
        "light": context.estimate_light(photo, context_graphs()[1]),
        "context": context.label(photo, context_graphs(), parameters),
        "boxes": np.array(boxes),
        "regions": np.column_stack([terms, [confidence for _, confidence in found]]),
    }


def network_answers(picture, detector, rng):
    crops = np.array([toys.scene(seed).image[32:96, 16:80] for seed in range(8)])
    compact = Graph()
    compact.image(64, contrast=True)
    add_compact_net(compact, 3, rng)
    # Each with its tolerance: a unit that competes or works in 8 bits may round the other way.
    networks = {
        "compact": (Network(compact), 1e-4),
        "scnn": (SCNN(color="lab", epochs=3).fit(crops, [0, 1] * 4).network_, 1e-3),
        "hierarchy": (
            VisualHierarchy(color="hsv", iterations=1, epochs=2).fit(crops, [0, 1] * 4).network_,
            0.02,
        ),
        "search": (detector.networks[0], 0.05),
        "confirm": (detector.networks[1], 0.05),
    }
    answers = {"networks": list(networks)}
    for name, (network, tolerance) in networks.items():
        _, height, width, _ = network.input_ports[0]
        answers[name], answers[f"{name} tolerance"] = network, np.array([tolerance])
        [answers[f"{name} outputs"]] = nn.run_graph(
            network.graph, picture[:height, :width]
        ).values()
    return answers


def graph_answers():
    """Whole files as arrays of bytes. One has the feeds and outputs of each random graph."""
    graphs, values = {}, {}
    for seed in range(20):
        int8 = seed % 2
        graph, feeds = random_graph(seed, int8, exact=int8)
        name = f"{'int8' if int8 else 'float'} {seed}"
        arrays = [*feeds, *nn.run_graph(graph, *feeds).values()]
        graphs[name], values[name] = Network(graph), np.concatenate(arrays, None, dtype=float)
    files = {
        "graphs": pack_archive(graphs),
        "graph values": pack_archive(values),
        "detector of version 1": toys.SAVED.read_bytes(),
        "hierarchy of version 1": (SAVED / "vh-1.huelex").read_bytes(),
        "names of version 1": (SAVED / "compact-names-1.huelex").read_bytes(),
    }
    return {name: np.frombuffer(data, np.uint8) for name, data in files.items()}


def detection_answers(picture, detector):
    """A row for each object, scaled as in recognition.cpp."""
    models = [network.graph for network in detector.networks]
    rows = []
    for logit, label, box in detection.detect(picture, *models, detector.min_size):
        if logit >= 0:
            parameters = detector.lexicon.parameters
            estimate, _ = regions.estimate_box(describe_model(), picture, box, parameters)
            votes = regions.probabilities(estimate, parameters)
            rows.append([*box, 20 / (1 + np.exp(-logit)), 9 * label, 9 * votes.argmax()])
    assert len(rows) == len(OBJECTS)
    return np.array(rows)


def single_shot_answers():
    """The toy detector enlarges this picture by a fifth, and so finds one square in each pass."""
    picture = tiles.picture([(tiles.RED, 7, 17, 10), (tiles.GREEN, 77, 28, 29)], (WIDTH, HEIGHT))
    detector = tiles.detector()
    found = single_shot.detect(picture, detector.networks[0].graph, detector.labels, tiles.SETTINGS)
    assert len(found) == 2
    return {
        "single shot": np.frombuffer(pack_archive(detector._entries), np.uint8),
        "tiles": picture,
        "tiles_nv12": nv12(*color.rgb_to_i420(picture)),
        "tiles found": found,
    }


def main(folder):
    rng = np.random.default_rng(0)
    lexicon, detector = huelex.load(), Detector.load(toys.SAVED)
    noise = rng.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    picture = toys.picture(OBJECTS, (WIDTH, HEIGHT))
    answers = {
        "size": np.array([WIDTH, HEIGHT]),
        "lexicon": lexicon.native,
        "noise": noise,
        "scene": picture,
        "scene_nv12": nv12(*color.rgb_to_i420(picture)),
        "wide search": toys.wide_search(),
        "blob terms": np.array([1, 4, 7]),
        "blobs": blobs.blobs(naming.label(noise, lexicon.parameters), [1, 4, 7], 3),
        "resized": nn.resize(noise, 37, 90, (-3.5, 2.25, 101, 60)),
        "detections": detection_answers(picture, detector),
        **naming_answers(noise, picture, lexicon, rng),
        **network_answers(picture, detector, rng),
        **graph_answers(),
        **single_shot_answers(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    entries = {
        name: value.astype(float).ravel() if isinstance(value, np.ndarray) else value
        for name, value in answers.items()
    }
    write_archive(folder / "answers.huelex", entries, overwrite=True)
    # These also serve the example.
    export(detector, folder / "detector.huelex", overwrite=True)
    export(lexicon, folder / "lexicon.huelex", overwrite=True)
    answers["scene_nv12"].astype(np.uint8).tofile(folder / "scene.nv12")
    export(tiles.detector(), folder / "tiles.huelex", overwrite=True)
    answers["tiles_nv12"].astype(np.uint8).tofile(folder / "tiles.nv12")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
