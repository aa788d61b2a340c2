"""The training frames as the networks see them, and windows cut from them."""

import math
from collections.abc import Callable, Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import Pixels
from huelex.io import as_pixels
from huelex.nn import FitContext, Floats
from huelex.recognition.detection._geometry import extents
from huelex.recognition.detection._scenes import Scene

# Each frame is also kept at a half, a quarter and an eighth, so that large windows cut quickly.
_OCTAVES = 4


class Frames:
    """Reads each scene once. The pixels go to `spool`, a file, so that any number fit.

    `encode` takes pixels and a number of threads, and gives the RGB that the network reads.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        spool: IO[bytes],
        context: FitContext,
        encode: Callable[[Pixels, int], NDArray[np.uint8]] = _core.detection.sqrt_gamma,
    ) -> None:
        self._threads = context.threads
        shapes = []
        for i in context.count(len(scenes), "Reading", "frame"):
            picture = encode(scenes[i].pixels(), context.threads)
            height, width = picture.shape[:2]
            boxes = scenes[i].boxes
            if min(height, width) < 8:
                raise ValueError(f"frame {i + 1} is under 8 pixels wide or high")
            if ((boxes[:, :2] >= (width, height)) | (boxes[:, 2:] <= 0)).any():
                raise ValueError(f"frame {i + 1} is {width} x {height}, and has a box outside it")
            for copy in range(_OCTAVES):
                if copy:
                    width, height = (width + 1) // 2, (height + 1) // 2
                    picture = _core.nn.resize([as_pixels(picture)], width, height)[0]
                spool.write(picture.data)
                shapes.append(picture.shape)
        spool.flush()
        ends = np.cumsum(np.prod(shapes, axis=1))
        parts = np.split(np.asarray(np.memmap(spool, np.uint8, "r")), ends[:-1])
        self._arrays = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        self._copies = [as_pixels(array) for array in self._arrays]
        sizes = np.array(shapes, np.float32).reshape(-1, _OCTAVES, 3)[..., 1::-1]
        self.sizes: Floats = sizes[:, 0]
        self._scales = np.tile(sizes / sizes[:, :1], 2)

    def __getitem__(self, frame: int) -> Pixels:
        return self._copies[_OCTAVES * frame]

    def rgb(self, frame: int) -> NDArray[np.uint8]:
        return self._arrays[_OCTAVES * frame]

    def cut(
        self, frames: NDArray[np.intp], views: Floats, size: int, coarser: Floats | float = 1.0
    ) -> NDArray[np.uint8]:
        """Each view of its frame, `size` pixels square. Above 2, `coarser` blurs."""
        octaves = np.log2(extents(views).min(axis=1) * coarser / size)
        copies = np.clip(octaves, 0, _OCTAVES - 1).astype(np.intp)
        sources = [self._copies[i] for i in (_OCTAVES * frames + copies).tolist()]
        boxes = views * self._scales[frames, copies]
        return _core.nn.resize(sources, size, size, boxes, self._threads)

    def window(
        self, frame: int, view: NDArray[np.float64], width: int, height: int
    ) -> NDArray[np.uint8]:
        """One view of a frame, of any shape."""
        copy = min(max(int(math.log2((view[2] - view[0]) / width)), 0), _OCTAVES - 1)
        box = (view * self._scales[frame, copy]).astype(np.float32)[None]
        source = [self._copies[_OCTAVES * frame + copy]]
        cut: NDArray[np.uint8] = _core.nn.resize(source, width, height, box, 1)[0]
        return cut
