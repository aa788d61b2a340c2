"""Colour names for every pixel of a picture or video, in real time.

Each name loads its module when first used, so naming an array imports neither SciPy nor a codec.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
