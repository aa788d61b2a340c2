from ._demo_scene import demo_clip as demo_clip
from ._detections import draw_detections as draw_detections
from ._labels import Painter as Painter
from ._labels import Style as Style
from ._legend import draw_legend as draw_legend
from ._letterbox import Letterbox as Letterbox
from ._thumbnails import draw_contact_sheet as draw_contact_sheet
from ._thumbnails import draw_thumbnail as draw_thumbnail
