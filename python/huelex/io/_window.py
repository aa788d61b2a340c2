"""A window that shows pictures, through OpenCV."""

import os
import re
import subprocess
import sys
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from huelex._extras import require
from huelex.io._xcb import prefer_opencv_xcb

_QUIT_KEYS = (ord("q"), ord("Q"), 27)
_POLL_SECONDS = 0.1
_TRIAL = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sys.path[:] = sys.argv[1:]
import cv2
cv2.namedWindow("huelex")
"""
_TRIAL_SECONDS = 20


class Window:
    """A window that shows sRGB pictures."""

    def __init__(self, title: str = "huelex") -> None:
        self._cv2: Any = require("cv2", "live")
        build = self._cv2.getBuildInformation()
        if re.search(r"GUI:\s+NONE", build):
            raise ImportError(
                "this OpenCV has no windows: run pip uninstall opencv-python-headless, "
                "then pip install --force-reinstall opencv-python"
            )
        if sys.platform == "linux":
            _check_display(qt=re.search(r"GUI:\s+QT", build) is not None)
        prefer_opencv_xcb()
        self._title = title
        self._shown = self._seen = False
        try:
            self._cv2.namedWindow(title, self._cv2.WINDOW_NORMAL | self._cv2.WINDOW_GUI_NORMAL)
        except self._cv2.error as error:
            raise OSError(f"OpenCV cannot open a window: {error.err}") from None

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


def _check_display(qt: bool) -> None:
    """Qt ends the process if it cannot open a window, so let another process try first."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    settings = ", ".join(f"{name}={value}" for name in names if (value := os.environ.get(name)))
    if not settings:
        raise OSError("there is no display to open a window on: write to a file instead")
    if not (qt and sys.executable) or getattr(sys, "frozen", False):  # Frozen, it is no Python.
        return
    command = [sys.executable, "-P", "-c", _TRIAL, *filter(None, sys.path)]
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        raise OSError(
            f"OpenCV cannot open a window with {settings}. Its wheel needs X11 or XWayland: a "
            "working DISPLAY, with QT_QPA_PLATFORM unset or xcb. Or write to a file instead"
        ) from None
