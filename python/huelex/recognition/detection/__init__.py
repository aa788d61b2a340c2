"""Finding objects in whole frames."""

from huelex.recognition.detection.detector import Detector, shipped_detectors
from huelex.recognition.detection.evaluation import evaluate_detector
from huelex.recognition.detection.precision import Precision, average_precision
from huelex.recognition.detection.results import Detections
from huelex.recognition.detection.scenes import Scene
from huelex.recognition.detection.tracking import Tracker

__all__ = [
    "Detections",
    "Detector",
    "Precision",
    "Scene",
    "Tracker",
    "average_precision",
    "evaluate_detector",
    "shipped_detectors",
]
