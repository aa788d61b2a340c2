"""Measures flicker."""

from itertools import islice, pairwise
from pathlib import Path

import numpy as np

import huelex


def still_changes(clip: Path, context: bool, frames: int | None = None) -> tuple[int, int]:
    """Label changes without and with a Stream, where no channel moved by more than 6 levels."""
    lexicon = huelex.load()
    stream = huelex.Stream(lexicon, context)
    plain = steady = 0
    with huelex.read_video(clip) as video:
        named = (
            (f.rgb().astype(np.int16), lexicon.label(f, context=context), stream.label(f))
            for f in islice(video, frames)
        )
        for before, after in pairwise(named):
            moved = np.abs(after[0] - before[0]) > 6
            still = ~(moved[..., 0] | moved[..., 1] | moved[..., 2])
            plain += int(np.count_nonzero((after[1] != before[1]) & still))
            steady += int(np.count_nonzero((after[2] != before[2]) & still))
    return plain, steady
