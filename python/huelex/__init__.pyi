from . import color as color
from . import fitting as fitting
from . import media as media
from . import naming as naming
from . import nn as nn
from . import recognition as recognition
from ._runtime import info as info
from ._runtime import use_tables as use_tables
from .color import Frame as Frame
from .color import rgb_to_lab as rgb_to_lab
from .fitting import fit as fit
from .io import open_stream as open_stream
from .io import read_video as read_video
from .io.image import read_image as read_image
from .io.image import write_image as write_image
from .naming import UNLABELED as UNLABELED
from .naming import Blob as Blob
from .naming import Lexicon as Lexicon
from .naming import Light as Light
from .naming import Region as Region
from .naming import Stream as Stream
from .naming import load as load
from .naming import shipped_lexicons as shipped_lexicons
from .recognition.detection import Detections as Detections

__version__: str
