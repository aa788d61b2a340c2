from ._annotations import DatasetWarning as DatasetWarning
from ._boxes import CORNERS as CORNERS
from ._crops import read_crops as read_crops
from ._examples import read_examples as read_examples
from ._region_tables import PictureBoxes as PictureBoxes
from ._region_tables import pictures_in as pictures_in
from ._region_tables import read_picture_boxes as read_picture_boxes
from ._scenes import read_scenes as read_scenes
