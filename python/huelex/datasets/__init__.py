"""Labelled boxes, crops and example colours, in the formats that other tools write."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
