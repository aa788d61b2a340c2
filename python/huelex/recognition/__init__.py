"""Recognising objects in crops, with three small networks that use colour."""

from huelex.recognition.classifier import Classifier
from huelex.recognition.compact import CompactNet
from huelex.recognition.detection import Detector
from huelex.recognition.hierarchy import VisualHierarchy
from huelex.recognition.loading import load
from huelex.recognition.scnn import SCNN
from huelex.recognition.validation import Evaluation, cross_validate, evaluate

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
