"""A video frame that is named straight from its planes."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color._arrays import Layout, view_array
from huelex.color._checks import as_array, as_threads, member, output_array


class Frame:
    """One upright picture of a video. It refers to the arrays it was made from, and copies none.

    `read_video` yields frames, and the methods that start with ``from_`` make one.

    Attributes
    ----------
    time : float or None
        Seconds from the first frame; None for a frame that was made without one.
    """

    __slots__ = ("_recipe", "pixels", "time")

    def __init__(
        self, view: Callable[..., _core.Pixels], arguments: tuple[Any, ...], time: float | None
    ):
        self._recipe = view, arguments
        self.pixels = view(*arguments)
        self.time = None if time is None else float(time)

    @classmethod
    def from_yuv(
        cls,
        y: ArrayLike,
        u: ArrayLike,
        v: ArrayLike,
        matrix: str | None = None,
        full_range: bool = False,
        *,
        bit_depth: int | None = None,
        transfer: str = "sdr",
        primaries: str = "bt709",
        time: float | None = None,
    ) -> Self:
        """A frame of three planes: 4:2:0, 4:2:2, 4:4:0 or 4:4:4.

        Parameters
        ----------
        y, u, v : uint8 or uint16 arrays of two axes
            On each axis, `u` and `v` have the size of `y`, or half of it rounded up.
        matrix : "bt601", "bt709", "bt2020" or None
            None means BT.709 for high definition and BT.601 below it.
        full_range : bool
            Whether black to white spans all values, rather than 16 to 235 of 255.
        bit_depth : int
            How many low bits uint16 samples use. They need it stated.
        transfer : "sdr", "hlg", "pq", or a rarer one of ITU-T H.273
            HLG and PQ are tone-mapped to sRGB. The others are "linear", "gamma22", "gamma28",
            "log100", "log316" and "smpte428".
        primaries : "bt709", "bt2020", "p3", or a rarer one of ITU-T H.273
            The others are "bt470m", "bt470bg", "smpte170m", "film", "xyz", "dci_p3" and "ebu3213".
        """
        planes = [as_array(plane, "a YUV plane") for plane in (y, u, v)]
        if bit_depth is None and planes[0].dtype == np.uint16:
            raise ValueError("uint16 planes need a bit_depth, such as 10, or 16 for P010")
        weights = None if matrix is None else member("matrix", matrix, _core.Matrix)
        curve = member("transfer", transfer, _core.Transfer)
        gamut = member("primaries", primaries, _core.Primaries)
        tags = weights, bool(full_range), 8 if bit_depth is None else bit_depth, curve, gamut
        return cls(_view_planes, (*planes, *tags), time)

    @classmethod
    def from_nv12(
        cls,
        y: ArrayLike,
        uv: ArrayLike | None = None,
        matrix: str | None = None,
        full_range: bool = False,
        **options: Any,
    ) -> Self:
        """A frame of luma (H, W) and interleaved chroma, (H / 2, W) or (H / 2, W / 2, 2).

        Without `uv`, `y` holds both, one under the other, as OpenCV keeps them: (H * 3 / 2, W).
        The other arguments are those of `from_yuv`.
        """
        luma = as_array(y, "an NV12 plane")
        if uv is None:
            if luma.ndim != 2 or len(luma) % 3:
                raise ValueError(f"a whole NV12 buffer has shape (H * 3 / 2, W), not {luma.shape}")
            luma, uv = np.split(luma, [len(luma) // 3 * 2])
        pairs = _rows_of_pairs(uv, "NV12 chroma", 2)
        return cls.from_yuv(luma, pairs[:, 0::2], pairs[:, 1::2], matrix, full_range, **options)

    @classmethod
    def from_yuyv(
        cls, data: ArrayLike, matrix: str | None = None, full_range: bool = False, **options: Any
    ) -> Self:
        """A frame of packed Y, U, Y, V samples, (H, W, 2) or (H, W * 2), with W even.

        The other arguments are those of `from_yuv`.
        """
        rows = _rows_of_pairs(data, "YUYV data", 4)
        planes = rows[:, 0::2], rows[:, 1::4], rows[:, 3::4]
        return cls.from_yuv(*planes, matrix, full_range, **options)

    @classmethod
    def from_rgb(
        cls, image: ArrayLike, *, layout: Layout = "rgb", time: float | None = None
    ) -> Self:
        """A frame of sRGB pixels, (H, W, 3) or (H, W, 4)."""
        frame = cls(view_array, (image, layout), time)
        if len(frame.pixels.shape) != 2 or layout == "native":
            raise ValueError("a frame is one RGB or BGR picture, of shape (H, W, 3) or (H, W, 4)")
        return frame

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        height, width = self.pixels.shape
        return height, width

    def rgb(
        self, *, out: NDArray[np.uint8] | None = None, threads: int | None = None
    ) -> NDArray[np.uint8]:
        """The frame as uint8 sRGB of shape (H, W, 3). A pixel without a colour is black."""
        out = output_array(out, (*self.shape, 3), np.uint8, self.pixels)
        _core.to_rgb(self.pixels, out, as_threads(threads))
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self._recipe, self.time)

    def __repr__(self) -> str:
        when = "" if self.time is None else f" at {self.time:.3f} s"
        return f"<Frame {self.shape[1]} x {self.shape[0]}{when}>"


def _view_planes(
    y: NDArray[Any], u: NDArray[Any], v: NDArray[Any], matrix: _core.Matrix | None, *tags: Any
) -> _core.Pixels:
    if matrix is None:
        matrix = _core.usual_matrix(*y.shape[::-1]) if y.ndim == 2 else _core.Matrix.bt601
    try:
        return _core.Pixels.from_yuv(y, u, v, matrix, *tags)
    except ValueError as error:
        got = ", ".join(f"{n} {p.dtype} {p.shape}" for n, p in zip("yuv", (y, u, v), strict=True))
        raise ValueError(f"{error}; got {got}") from None


def _rows_of_pairs(data: ArrayLike, what: str, multiple: int) -> NDArray[Any]:
    array = as_array(data, what)
    shape = array.shape
    if array.ndim == 3 and shape[2] == 2:
        array = array.reshape(shape[0], 2 * shape[1])
    if array.ndim != 2 or array.shape[1] % multiple:
        raise ValueError(
            f"{what} must have shape (rows, n, 2) or (rows, 2 n), with a multiple of "
            f"{multiple} samples in a row, not {shape}"
        )
    return array
