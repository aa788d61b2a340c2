"""Classifiers by kind, by name and from files."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from huelex._typing import StrPath
from huelex.color import choice
from huelex.naming import Lexicon
from huelex.nn import Network, read_archive
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._compact import CompactNet
from huelex.recognition.classifiers._hierarchy import VisualHierarchy
from huelex.recognition.classifiers._inputs import as_column
from huelex.recognition.classifiers._pretrained import Pretrained
from huelex.recognition.classifiers._scnn import SCNN

KINDS: dict[str, type[Classifier]] = {
    model.kind: model for model in (CompactNet, VisualHierarchy, SCNN)
}

_STORED_KINDS: dict[str, type[Classifier]] = {**KINDS, Pretrained.kind: Pretrained}
_FOLDER = Path(__file__).parent / "models"


def shipped_classifiers() -> tuple[str, ...]:
    """The names that `load` knows."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.huelex")))


def classifier_file(source: StrPath) -> Path:
    """The file of a shipped name, or else `source` itself. Only a `str` can be a name."""
    if isinstance(source, str) and source.lower() in shipped_classifiers():
        return _FOLDER / f"{source.lower()}.huelex"
    return Path(source)


def create(kind: str, **settings: Any) -> Classifier:
    """A new classifier of a kind in `KINDS`."""
    model = list(KINDS.values())[choice("the kind of model", kind, list(KINDS))]()
    return model.set_params(**settings)


def load(path: StrPath) -> Classifier:
    """Load a shipped classifier, "lamps" or "signs", or a file that `save` wrote.

    No code in the file is run.

    Raises
    ------
    FileNotFoundError
        If there is no such name or file. The message lists the names.
    ValueError
        If the file is damaged, of a later version, or holds no classifier.
    """
    if not (file := classifier_file(path)).exists():
        names = ", ".join(shipped_classifiers())
        raise FileNotFoundError(f"there is no file {path}, and the shipped classifiers are {names}")
    entries = read_archive(file)
    if "classifier" not in entries:
        raise ValueError(f"{path} holds no classifier; for a detector, use Detector.load")
    try:
        return _restore(entries)
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: the classifier's description is damaged: {error!r}") from None


def _restore(entries: dict[str, Any]) -> Classifier:
    description = json.loads(entries["classifier"][0])
    model = _STORED_KINDS[description["kind"]]()
    # A setting that this release lacks changes none of the network's scores.
    settings = description["parameters"]
    model.set_params(**{k: _frozen(settings[k]) for k in model.get_params() if k in settings})
    network = entries["network"]
    if not isinstance(network, Network):
        raise TypeError("the network is missing")
    image = network.graph.inputs[0]
    if image.op != "image" or not network.outputs:
        raise ValueError("the network does not score crops")
    model.network_, model.lexicon_ = network, None
    if "terms" in image["planes"]:
        model.lexicon = model.lexicon_ = Lexicon.from_native(image["lexicon"])
    model.classes_ = as_column(description["classes"], network.outputs, "classes")
    listed = np.sort(model.classes_) if isinstance(model, Pretrained) else model.classes_
    if not np.array_equal(np.unique(listed), listed) or network.outputs < 2:
        raise ValueError("the classes are not distinct and in order")
    return model


def _frozen(value: Any) -> Any:
    """JSON turns tuples into lists."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
