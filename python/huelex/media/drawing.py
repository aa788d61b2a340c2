"""Drawing detections onto a frame."""

from huelex.drawing import draw_detections

__all__ = ["draw_detections"]
