"""A window that shows pictures, through OpenCV."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from huelex._extras import require

_QUIT_KEYS = (ord("q"), ord("Q"), 27)
_POLL_SECONDS = 0.1


class Window:
    """A window that shows sRGB pictures. Open it before PyAV is imported.

    OpenCV's window build hangs in its first `imshow` if PyAV's libraries were loaded before it.
    """

    def __init__(self, title: str = "huelex") -> None:
        self._cv2: Any = require("cv2", "live")
        if re.search(r"GUI:\s+NONE", self._cv2.getBuildInformation()):
            raise ImportError(
                "this OpenCV has no windows: run pip uninstall opencv-python-headless, "
                "then pip install --force-reinstall opencv-python"
            )
        # Qt would end the process.
        screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        if sys.platform == "linux" and not any(map(os.environ.get, screens)):
            raise OSError("there is no display to open a window on: write to a file instead")
        self._title = title
        self._shown = self._seen = False
        if sys.platform == "linux":
            # OpenCV's wheel pairs its own libX11-xcb with the system's libX11, whose structures
            # may differ. Xlib then steals Qt's events, and now and then the window stays black.
            with suppress(OSError):
                ctypes.CDLL("libX11-xcb.so.1", ctypes.RTLD_GLOBAL)
        self._cv2.namedWindow(title, self._cv2.WINDOW_NORMAL | self._cv2.WINDOW_GUI_NORMAL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cv2.destroyAllWindows()

    def show(self, rgb: NDArray[np.uint8]) -> bool:
        """Show a picture. Return False once the user has closed the window, or pressed Q or Esc."""
        if not self._shown:
            height, width = rgb.shape[:2]
            scale = min(1, 1600 / width, 900 / height)
            self._cv2.resizeWindow(self._title, round(width * scale), round(height * scale))
            self._shown = True
        self._cv2.imshow(self._title, self._cv2.cvtColor(rgb, self._cv2.COLOR_RGB2BGR))
        return self._stays_open(self._cv2.pollKey())

    def wait(self) -> None:
        """Keep the picture up until the user closes the window."""
        while self._stays_open(self._cv2.waitKey(round(1000 * _POLL_SECONDS))):
            pass

    def _stays_open(self, key: int) -> bool:
        try:
            visible = self._cv2.getWindowProperty(self._title, self._cv2.WND_PROP_VISIBLE) >= 1
        except self._cv2.error:
            visible = False
        self._seen |= visible  # Some back ends never report it.
        return key & 0xFF not in _QUIT_KEYS and (visible or not self._seen)
