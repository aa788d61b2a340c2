from ._detections import draw_detections as draw_detections
from ._legend import draw_legend as draw_legend
