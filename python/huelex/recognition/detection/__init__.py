"""Finding objects in whole frames."""

from huelex.recognition.detection._detector import CANDIDATES, Detector, shipped_detectors
from huelex.recognition.detection._evaluation import evaluate_detector
from huelex.recognition.detection._fine_tuning import FineTuning, fine_tune
from huelex.recognition.detection._precision import Precision, average_precision
from huelex.recognition.detection._results import Detection, Detections
from huelex.recognition.detection._scenes import Scene
from huelex.recognition.detection._settings import SingleShotSettings
from huelex.recognition.detection._states import StateClassifier
from huelex.recognition.detection._tracking import LASTING_STATE_LABEL, Tracker

__all__ = [
    "CANDIDATES",
    "LASTING_STATE_LABEL",
    "Detection",
    "Detections",
    "Detector",
    "FineTuning",
    "Precision",
    "Scene",
    "SingleShotSettings",
    "StateClassifier",
    "Tracker",
    "average_precision",
    "evaluate_detector",
    "fine_tune",
    "shipped_detectors",
]
