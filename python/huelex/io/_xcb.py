"""Keeping OpenCV's windows alive beside PyAV, whichever is imported first.

On Linux the two wheels bundle X11 libraries under the same names. PyAV's use a private libxcb and
OpenCV's the system's, so a window that is given PyAV's hangs. OpenCV's wheel also pairs its own
libX11-xcb with the system's libX11, whose structures may differ: Xlib then steals Qt's events, and
now and then the window stays black. Libraries that are loaded globally take precedence.
"""

import ctypes
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path


@cache
def prefer_opencv_xcb() -> None:
    """Load the X11 libraries that OpenCV's windows need, without importing OpenCV."""
    spec = PathFinder.find_spec("cv2") if sys.platform == "linux" else None
    if spec is None or spec.origin is None:
        return
    packages = Path(spec.origin).parent.parent
    bundled = [
        str(path)
        for name in ("shape", "shm", "xfixes")
        for path in packages.glob(f"opencv*.libs/libxcb-{name}-*")
    ]
    for library in [*bundled, "libX11-xcb.so.1"] if bundled else []:
        with suppress(OSError):  # Without the system's X11 there are no windows to save.
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
