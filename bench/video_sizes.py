"""The size, colours and cost of result videos: python -m bench.video_sizes CLIP...

Each is written with the limit on its size, and without it. "Same name" is the share of pixels, in
every twentieth frame, that have the same name in the decoded video as in what was drawn.
"""

import sys
import tempfile
import time
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

import huelex
from huelex.drawing import Painter
from huelex.io.video import VideoWriter
from huelex.jobs import RunOptions, detect_media, label_media
from huelex.recognition.detection import Detector, Tracker

LEXICON = huelex.load()
OPTIONS = RunOptions(threads=1, overwrite=True)
EVERY = 20


def measure(clip, style, output, limited):
    drawn, write = [], VideoWriter.write

    def keep(writer, rgb, time):
        drawn.append(None if len(drawn) % EVERY else rgb[::3, ::3].copy())
        write(writer, rgb, time)

    unlimited = patch.object(VideoWriter, "_size_limit", lambda *_: {})
    with patch.object(VideoWriter, "write", keep), nullcontext() if limited else unlimited:
        started = time.process_time()
        if style == "detect":
            detect_media(clip, Tracker(Detector.load("road")), output, options=OPTIONS)
        else:
            painter = Painter(LEXICON, style, threads=1)
            label_media(clip, LEXICON, output, painter=painter, options=OPTIONS)
        milliseconds = 1000 * (time.process_time() - started) / len(drawn)
    same, difference = [], []
    frames = islice(huelex.read_video(output, threads=1), 0, None, EVERY)
    for frame, ideal in zip(frames, drawn[::EVERY], strict=True):
        rgb = frame.rgb()[::3, ::3][: len(ideal)].copy()
        same.append(np.mean(LEXICON.label(rgb) == LEXICON.label(ideal)))
        lab = huelex.rgb_to_lab(rgb) - huelex.rgb_to_lab(ideal)
        difference.append(np.linalg.norm(lab, axis=-1).mean())
    growth = output.stat().st_size / clip.stat().st_size
    return (
        f"{growth:5.2f} x, same name {np.mean(same):.1%}, "
        f"delta E {np.mean(difference):.1f}, {milliseconds:.2f} ms of CPU a frame"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for clip in map(Path, sys.argv[1:]):
            for style in ("flat", "overlay", "side", "detect"):
                for limited in (True, False):
                    figures = measure(clip, style, Path(folder, "result.mp4"), limited)
                    print(f"{clip.name} {style:7} {limited=:d} {figures}", flush=True)
