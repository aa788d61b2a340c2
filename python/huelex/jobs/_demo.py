"""Naming a drawn clip, to show that an installation works and how fast."""

import time
from itertools import count, islice
from pathlib import Path

from huelex.drawing import Painter, demo_clip
from huelex.io import check_outputs, read_video, temporary_beside
from huelex.io.video import VideoWriter
from huelex.jobs._label import label_media
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.naming import Lexicon

_TIMED_FRAMES = 30


def write_demo_clip(path: Path, threads: int | None = None) -> None:
    """Write the drawn clip as MP4."""
    clip = demo_clip()
    with VideoWriter(path, "mp4", clip, threads) as writer:
        for frame in clip:
            writer.write(frame.rgb(), frame.time or 0.0)


def run_demo(lexicon: Lexicon, output: Path | None, options: RunOptions = DEFAULTS) -> str:
    """Draw the clip, write it beside its names, and say where that is and how fast it ran.

    Without `output`, the file is the first of huelex-demo.mp4, huelex-demo-2.mp4, ... that is free.
    """
    if output is None:
        names = (Path(f"huelex-demo{f'-{n}' * (n > 1)}.mp4") for n in count(1))
        output = next(name for name in names if options.overwrite or not name.exists())
    check_outputs([output], options.inputs, options.overwrite)
    with temporary_beside(output.resolve(), output) as source:
        write_demo_clip(source, options.threads)
        painter = Painter(lexicon, "side", threads=options.threads)
        report = label_media(source, lexicon, output, painter=painter, options=options)
        with read_video(source) as written:
            frames = list(islice(written, _TIMED_FRAMES))
    started = time.perf_counter()
    for frame in frames:
        lexicon.label(frame, threads=options.threads)
    naming = (time.perf_counter() - started) / len(frames)
    height, width = frames[0].shape
    return (
        f"Wrote {output.absolute()}\n"
        f"Decoding, naming and encoding: {report}\n"
        f"Naming alone: {1000 * naming:.2f} ms for each frame of {width} x {height}"
    )
