"""The one way to open a file as frames. It loads Pillow or PyAV, whichever the file needs."""

import os
from pathlib import Path

from huelex._typing import StrPath
from huelex.io._clip import Clip, Matrix, check_video_options
from huelex.io._files import HEAD_BYTES, open_file, suffix_of
from huelex.io._forks import across_forks
from huelex.io._formats import is_motion_jpeg, picture_format


def read_video(
    path: StrPath,
    *,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
) -> Clip:
    """Iterate over the frames of a local file: a video, an animation, or a single picture.

    Each `Frame` is upright, holds the decoder's own planes, and has its `time` in seconds from
    the first frame. HLG and PQ video is converted to SDR when its colours are read.

    Parameters
    ----------
    matrix : "bt601", "bt709" or "bt2020", optional
        Overrides the YUV matrix in a video's tags. Without a tag it goes by the frame's size
        and codec, and the clip's `assumptions` say so.
    full_range : bool, optional
        Overrides the range in a video's tags. Without a tag it is limited.
    threads : int, optional
        Threads for the decoder. The default suits the machine.

    Raises
    ------
    DamagedVideoError
        After the good frames, if the file is cut short or damaged.
    ValueError
        If the file is not a video, or its frames exceed 2**27 pixels.
    OSError
        If the file cannot be opened.
    """
    check_video_options(matrix, threads)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"read_video takes a path, not {type(path).__name__}; "
            "read_image also takes a picture as bytes or an open file"
        )
    clip = _open(path, matrix, full_range, threads)
    if not clip.still:
        absolute = Path(path).absolute()
        clip.frames = across_forks(
            clip.frames, lambda: _open(absolute, matrix, full_range, threads).frames
        )
    return clip


def _open(
    path: StrPath, matrix: Matrix | None, full_range: bool | None, threads: int | None
) -> Clip:
    with open_file(path) as file:
        head = file.read(HEAD_BYTES)
        motion_jpeg = is_motion_jpeg(head, suffix_of(path), file)
        if not motion_jpeg and picture_format(head) is not None:
            from huelex.io.image import open_as_clip

            return open_as_clip(file, path)

    from huelex.io.video import open_video

    return open_video(path, matrix, full_range, threads, "mjpeg" if motion_jpeg else None)
