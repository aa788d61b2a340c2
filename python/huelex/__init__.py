"""Colour names for every pixel of a picture or video, in real time.

Each name loads its module when first used, so naming an array imports neither SciPy nor a codec.
"""

import lazy_loader

# The core guards each fork from here on, also against threads that another library has started.
from huelex import _core as _core

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
