"""The classifiers of crops, and how they are measured."""

from huelex.recognition.classifiers._classifier import Classifier, Prediction
from huelex.recognition.classifiers._compact import CompactNet, add_compact_backbone
from huelex.recognition.classifiers._hierarchy import VisualHierarchy
from huelex.recognition.classifiers._inputs import as_crops, check_real, check_whole, resized
from huelex.recognition.classifiers._loading import (
    KINDS,
    classifier_file,
    create,
    load,
    shipped_classifiers,
)
from huelex.recognition.classifiers._pretrained import Pretrained
from huelex.recognition.classifiers._scnn import SCNN, add_scnn
from huelex.recognition.classifiers._validation import Evaluation, cross_validate, evaluate

__all__ = [
    "KINDS",
    "SCNN",
    "Classifier",
    "CompactNet",
    "Evaluation",
    "Prediction",
    "Pretrained",
    "VisualHierarchy",
    "add_compact_backbone",
    "add_scnn",
    "as_crops",
    "check_real",
    "check_whole",
    "classifier_file",
    "create",
    "cross_validate",
    "evaluate",
    "load",
    "resized",
    "shipped_classifiers",
]
