"""Cameras, through OpenCV."""

import re
import time
from collections.abc import Generator
from fractions import Fraction

from huelex._extras import require
from huelex.color import Frame
from huelex.io._clip import Clip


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
