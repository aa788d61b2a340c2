"""Recognising objects in crops, with small networks that use colour."""

from huelex.recognition.classifiers import (
    SCNN,
    Classifier,
    CompactNet,
    Evaluation,
    Prediction,
    Pretrained,
    VisualHierarchy,
    cross_validate,
    evaluate,
    load,
    shipped_classifiers,
)
from huelex.recognition.detection import Detector

__all__ = [
    "SCNN",
    "Classifier",
    "CompactNet",
    "Detector",
    "Evaluation",
    "Prediction",
    "Pretrained",
    "VisualHierarchy",
    "cross_validate",
    "evaluate",
    "load",
    "shipped_classifiers",
]
