"""Reading and writing video, through PyAV."""

import lazy_loader

from huelex.io._xcb import prefer_opencv_xcb

prefer_opencv_xcb()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
