"""Files for other programs: for the C++ library, or in ONNX."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from huelex import _core, naming, nn
from huelex._typing import StrPath
from huelex.color import choice, view_pixels
from huelex.io import atomic_output, check_outputs
from huelex.recognition import classifiers
from huelex.recognition.classifiers import Classifier, shipped_classifiers
from huelex.recognition.detection import Detector, shipped_detectors

FORMATS = ("huelex", "onnx")

_Model: TypeAlias = naming.Lexicon | Classifier | Detector | nn.Network


def export(
    source: StrPath | naming.Lexicon | Classifier | Detector | nn.Network,
    path: StrPath,
    overwrite: bool = False,
    *,
    format: Literal["huelex", "onnx"] | None = None,
) -> None:
    """Write a lexicon, classifier, detector or network for another program.

    Parameters
    ----------
    source : the object, its file, or the name of a shipped one
    format : "huelex" or "onnx", optional
        A model file for the C++ library, in which a lexicon is the entry "lexicon"; or ONNX, which
        needs the [onnx] extra. By default it is ONNX if `path` ends in ".onnx".
    """
    usual = "onnx" if Path(path).suffix.lower() == ".onnx" else "huelex"
    as_onnx = FORMATS[choice("format", format or usual, FORMATS)] == "onnx"
    check_outputs([path], [] if isinstance(source, _Model) else [source], overwrite)
    model = _load(source)
    if as_onnx:
        data = _to_onnx(model).SerializeToString()
        with atomic_output(path, overwrite) as temporary:
            temporary.write_bytes(data)
    elif isinstance(model, naming.Lexicon):
        nn.write_archive(path, {"lexicon": model.native}, overwrite)
    else:
        model.save(path, overwrite)


def _load(source: StrPath | _Model) -> _Model:
    if isinstance(source, _Model):
        return source
    name = source.lower() if isinstance(source, str) else None
    if name in shipped_detectors():
        return Detector.load(source)
    if name in shipped_classifiers():
        return classifiers.load(source)
    if name in naming.shipped_lexicons():
        return naming.load(source)
    if not Path(source).exists():
        names = ", ".join(
            [*naming.shipped_lexicons(), *shipped_classifiers(), *shipped_detectors()]
        )
        raise FileNotFoundError(f"there is no file {source}, and the shipped names are {names}")
    entries = nn.read_archive(source) if nn.is_model_file(source) else {"lexicon": None}
    if "detector" in entries:
        return Detector.load(source)
    if "classifier" in entries:
        return classifiers.load(source)
    return naming.load(source) if "lexicon" in entries else nn.Network.load(source)


def _to_onnx(model: _Model) -> Any:
    if isinstance(model, naming.Lexicon):
        raise ValueError("a lexicon has no ONNX form: export it in the format huelex")
    if isinstance(model, Classifier):
        return nn.to_onnx(model.network_, crops=True, labels=model.classes_.tolist())
    if isinstance(model, Detector):
        if (settings := model.settings) is None:
            return _cascade_to_onnx(model)
        metadata = {"detector": asdict(settings)}
        return nn.to_onnx(model.networks[0], labels=model.labels, metadata=metadata)
    return nn.to_onnx(model)


def _cascade_to_onnx(detector: Detector) -> Any:
    """Its two networks, side by side. The pyramid and the suppression are the caller's."""
    core, (search, confirm) = _core.detection, detector.networks
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    geometry = {
        "window": core.WINDOW,
        "step": core.STEP,
        "object_size": core.OBJECT_SIZE,
        "context": core.CONTEXT,
        "values": ["logit", "shift_x", "shift_y", "log_width", "log_height"],
        "delta_scale": core.DELTA_SCALE,
        "min_size": detector.min_size,
    }
    return nn.to_onnx(
        {"search": _with_output(search.dense(core.STEP), "scores"), "confirm": confirm},
        crops=["confirm"],
        curve=core.sqrt_gamma(view_pixels(greys), 1)[0, :, 0],
        labels=detector.labels,
        metadata={"detector": geometry},
    )


def _with_output(network: nn.Network, name: str) -> nn.Network:
    graph = network.graph
    graph.outputs = [graph.node("activation", graph.outputs[0], name=name)]
    return nn.Network(graph)
