from ._boxes import BOX_LAYOUTS as BOX_LAYOUTS
from ._boxes import CORNERS as CORNERS
from ._boxes import FILE_ALIASES as FILE_ALIASES
from ._boxes import table_boxes as table_boxes
from ._crops import read_crops as read_crops
from ._examples import read_examples as read_examples
from ._scenes import read_scenes as read_scenes
