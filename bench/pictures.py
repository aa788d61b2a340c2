"""Inputs for the naming benchmarks. Each kind is several different pictures."""

from functools import cache
from itertools import islice

import av
import cv2
import numpy as np

import huelex
from recipes.data import data_path

SIZES = {"64 x 64": (64, 64), "VGA": (640, 480), "1080p": (1920, 1080), "8K": (7680, 4320)}
COUNT = 6


def _photographs(count):
    paths = sorted(data_path("naming", "ebay").glob("*/*/*[0-9].jpg"))
    return [huelex.read_image(path) for path in np.random.default_rng(1).permutation(paths)[:count]]


@cache
def pictures(kind, size="1080p"):
    width, height = SIZES[size]
    count = 2 if size == "8K" else COUNT
    if kind == "noise":
        return list(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))
    if kind == "collages":
        tiles = np.array(
            [cv2.resize(p, (width // 4, height // 4)) for p in _photographs(16 * count)]
        )
        tiles = tiles.reshape(count, 4, 4, height // 4, width // 4, 3).swapaxes(2, 3)
        return list(tiles.reshape(count, height, width, 3))
    if kind == "footage":
        clip = huelex.read_video(data_path("traffic", "solidWhiteRight.mp4"))
        sources = [frame.rgb() for frame in islice(clip, 0, 30 * count, 30)]
    else:
        sources = _photographs(count)
    return [cv2.resize(p, (width, height), interpolation=cv2.INTER_CUBIC) for p in sources]


def first_frames(path, count):
    """Writes the start of the dash-cam clip to `path`."""
    with (
        av.open(data_path("traffic", "solidWhiteRight.mp4")) as source,
        av.open(path, "w") as container,
    ):
        stream = container.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), count):
            packet.stream = stream
            container.mux(packet)
    return path


def as_floats(images):
    return [image / np.float32(255) for image in images]


def i420(image):
    """OpenCV's buffer of a picture, and a Frame of the same memory."""
    buffer = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
    height, width = image.shape[:2]
    chroma = buffer[height:].reshape(2, height // 2, width // 2)
    return buffer, huelex.Frame.from_yuv(buffer[:height], *chroma, "bt601")
