"""Cameras and windows, through OpenCV, and keeping up with a source that does not wait."""

import ctypes
import os
import re
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from huelex._extras import require
from huelex.color import Frame
from huelex.io._clips import Clip

_QUIT_KEYS = (ord("q"), ord("Q"), 27)
_POLL_SECONDS = 0.1


def camera_index(source: object) -> int | None:
    """Return N if `source` is the text "camera:N", and None if it is a path."""
    if not (isinstance(source, str) and source.lower().startswith("camera:")):
        return None
    if not re.fullmatch(r"[0-9]{1,3}", source[7:]):
        raise ValueError(f"{source!r} is not a camera: give its number, as in camera:0")
    return int(source[7:])


def read_camera(index: int = 0) -> Clip:
    """Iterate over a camera's frames. Each `time` counts from the first frame's arrival.

    Raises
    ------
    OSError
        If the camera cannot be opened, or stops giving frames.
    """
    cv2 = require("cv2", "live")
    capture = cv2.VideoCapture(index)
    if not capture.isOpened():
        raise OSError(f"cannot open camera {index}: it is absent, in use, or not permitted")
    rate = capture.get(cv2.CAP_PROP_FPS)

    def frames() -> Generator[Frame, None, None]:
        first = None
        try:
            while True:
                arrived, bgr = capture.read()
                if not arrived:
                    raise OSError(f"camera {index} stopped giving frames")
                now = time.perf_counter()
                first = now if first is None else first
                yield Frame.from_rgb(bgr, layout="bgr", time=now - first)
        finally:
            capture.release()

    return Clip(frames(), rate=Fraction(rate if 1 <= rate <= 1000 else 30).limit_denominator(1001))


class Newest:
    """Reads a clip on a thread and yields only its newest frame, with the time when it came.

    With `paced`, each frame comes when its `time` is due, as from a camera. `dropped` counts the
    frames that a newer one replaced. Use it in a `with` block; setting `stop` ends it early.
    """

    def __init__(self, clip: Clip, *, paced: bool, stop: threading.Event | None = None) -> None:
        self.dropped = 0
        self._changed = threading.Condition()
        self._latest: tuple[Frame, float] | None = None
        self._end: Exception | None = None
        self._closing = stop or threading.Event()
        self._thread = threading.Thread(target=self._read, args=(clip, paced), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(0.5)  # A camera's driver may be stuck in a read.

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Frame, float]:
        with self._changed:
            while not self._closing.is_set():
                if (latest := self._latest) is not None:
                    self._latest = None
                    return latest
                if self._end is not None:
                    raise self._end
                self._changed.wait(_POLL_SECONDS)
        raise StopIteration

    def _read(self, clip: Clip, paced: bool) -> None:
        end: Exception = StopIteration()
        start = None
        try:
            with clip:
                for frame in clip:
                    start = time.perf_counter() if start is None else start
                    if self._closing.wait(
                        paced * (start + (frame.time or 0) - time.perf_counter())
                    ):
                        break
                    with self._changed:
                        self.dropped += self._latest is not None
                        self._latest = (frame, time.perf_counter())
                        self._changed.notify()
        except Exception as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify()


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
