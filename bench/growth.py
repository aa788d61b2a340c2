"""The jobs of bench_growth.py. Each takes a folder and a scale, and returns a call.

The call returns the size of its answer. This module imports little, since it starts each process.
"""

import ctypes
import re
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import huelex
from huelex import media, recognition
from huelex.recognition.detection import Detector, Tracker

LEXICON = huelex.load()


def _picture(folder, times):
    return np.tile(huelex.read_image(folder / "1" / "0.jpg")[:360, :1216], (times, 1, 1))


def _on_a_picture(call, prepare=lambda image: image):
    def make(folder, times):
        image = prepare(_picture(folder, times))
        return lambda: call(image)

    return make


def _blobs(image):
    return sum(blob.area for blob in LEXICON.blobs(image, "grey", min_area=1, threads=1))


def _boxes(call):
    def make(folder, times):
        image, corners = _picture(folder, 1), np.arange(100 * times)[:, None] % 100 * [11, 3, 11, 3]
        return lambda: len(call(image, corners + np.array([0, 0, 60, 40]), threads=1))

    return make


def _track(folder, times):
    def run():
        tracker, clip = Tracker(Detector.load("road")), huelex.read_video(folder / f"{times}.mp4")
        return len([len(tracker.update(frame, threads=1)) for frame in clip])

    return run


def _shares(suffix):
    def make(folder, times):
        source = folder / f"{times}{suffix}"
        return lambda: sum(1 for _ in media.batch_shares(source, LEXICON, context=True, threads=1))

    return make


def _label_video(folder, times):
    def run():
        stream, output = huelex.Stream(LEXICON, context=True), folder / "named.mp4"
        return media.run(
            folder / f"{times}.mp4",
            lambda frame: stream.label(frame, threads=1),
            lambda _, labels: LEXICON.render(labels, threads=1),
            output=output,
            overwrite=True,
            threads=1,
        ).frames

    return run


STREAMS = {
    "batch_shares, 400 pictures": _shares(""),
    "batch_shares, 220 frames": _shares(".mp4"),
    "a Stream to H.264, 220 frames": _label_video,
    "a Tracker, 220 frames": _track,
}
JOBS = {
    "label, 4.4 megapixels": _on_a_picture(lambda a: LEXICON.label(a, threads=1).size),
    "label of floats, 4.4 megapixels": _on_a_picture(
        lambda a: LEXICON.label(a, threads=1).size, lambda a: a / np.float32(255)
    ),
    "label with context, 4.4 megapixels": _on_a_picture(
        lambda a: LEXICON.label(a, context=True, threads=1).size
    ),
    "memberships, 4.4 megapixels": _on_a_picture(lambda a: LEXICON.memberships(a, threads=1).size),
    "blobs, 4.4 megapixels": _on_a_picture(_blobs),
    "describe, 1,000 boxes": _boxes(LEXICON.describe),
    "classify, 1,000 boxes": lambda *size: _boxes(recognition.load("lamps").classify)(*size),
    **STREAMS,
}


class Measurement(NamedTuple):
    seconds: float
    memory: int
    size: int


def _peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(job, folder):
    """The least processor time of a few calls, and the peak memory beyond that of the inputs."""
    calls, results = [JOBS[job](folder, times) for times in (1, 10)], []
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _peak_memory()
    for call in calls:
        ctypes.CDLL(None).malloc_trim(0)  # gives back what the last call freed
        times = []
        while len(times) < 2 or (len(times) < 7 and sum(times) < 0.3):
            start, size = time.process_time(), call()
            times.append(time.process_time() - start)
        results.append(Measurement(min(times), _peak_memory() - before, size))
    return results
