"""Recognising objects in crops, with three small networks that use colour."""

from huelex.recognition.classifiers import (
    SCNN,
    Classifier,
    CompactNet,
    Evaluation,
    VisualHierarchy,
    cross_validate,
    evaluate,
    load,
)
from huelex.recognition.detection import Detector

__all__ = [
    "SCNN",
    "Classifier",
    "CompactNet",
    "Detector",
    "Evaluation",
    "VisualHierarchy",
    "cross_validate",
    "evaluate",
    "load",
]
