"""Training single-shot networks. Importing this needs PyTorch."""

from huelex.recognition.detection.single_shot._training import Schedule, train_network

__all__ = ["Schedule", "train_network"]
