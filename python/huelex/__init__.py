"""Colour names for every pixel of a picture or video, in real time.

Importing this package loads NumPy and the core. Readers and fitting load when first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from huelex import _hooks
from huelex._runtime import info, use_tables
from huelex.color import Frame, rgb_to_lab
from huelex.naming import UNLABELED, Lexicon, Region, Stream, load, shipped_lexicons

if TYPE_CHECKING:
    from huelex.fitting import fit
    from huelex.media import read_image, read_video

__version__ = "0.1.0"
__all__ = [
    "UNLABELED",
    "Frame",
    "Lexicon",
    "Region",
    "Stream",
    "fit",
    "info",
    "load",
    "read_image",
    "read_video",
    "rgb_to_lab",
    "shipped_lexicons",
    "use_tables",
]

_LAZY = {"fit": "fitting", "read_image": "media", "read_video": "media"}

_hooks.provide("read_image", "huelex.media")
_hooks.provide("read_mask", "huelex.media")
_hooks.provide("teach", "huelex.fitting")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'huelex' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"huelex.{_LAZY[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
