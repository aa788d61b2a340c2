"""From a picture, video or camera, through a function of each frame, to files and a window."""

import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

from tqdm import tqdm

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io import (
    Clip,
    DamagedVideoError,
    Matrix,
    Newest,
    Window,
    camera_index,
    read_camera,
    read_video,
)
from huelex.jobs._outputs import Output, Pixels, picture_output, refuse_clashes

T = TypeVar("T")

_FRAMES_AHEAD = 2


@dataclass
class Report:
    """How a run went. `str` gives it in one line.

    Attributes
    ----------
    frames : int
        Frames that were worked on.
    seconds : float
        From opening the source to closing the last output.
    dropped : int or None
        Frames passed over for a newer one. None unless the run was live.
    stopped : bool
        Whether the user ended the run before the source ended.
    """

    frames: int = 0
    seconds: float = 0.0
    dropped: int | None = None
    stopped: bool = False
    _latencies: Counter[float] = field(default_factory=Counter, repr=False)

    def add(self, latency: float) -> None:
        """Count a frame that took `latency` seconds."""
        self.frames += 1
        self._latencies[float(f"{latency:.2e}")] += (
            1  # Three digits keep an endless run's tally small.
        )

    def latency(self, quantile: float = 0.5) -> float:
        """Return a quantile of the seconds from a frame's arrival until the outputs have it."""
        values = sorted(self._latencies)
        below = accumulate(self._latencies[value] for value in values)
        reached = (v for v, n in zip(values, below, strict=True) if n >= quantile * self.frames)
        return next(reached, 0.0)

    def __str__(self) -> str:
        text = f"{self.frames} frame{'s' * (self.frames != 1)} in {self.seconds:.2f} s"
        if self.frames > 1:
            text += f" ({self.frames / self.seconds:.1f} a second)"
        if self.dropped is not None:
            median, worst = (1000 * self.latency(quantile) for quantile in (0.5, 0.99))
            text += f", {self.dropped} dropped"
            text += f", latency {median:.1f} ms (median) and {worst:.1f} ms (99th percentile)"
        return text + ", stopped by the user" * self.stopped


def run(
    source: StrPath,
    analyse: Callable[[Frame], T],
    draw: Callable[[Frame, T], Pixels],
    *,
    output: StrPath | None = None,
    show: bool = False,
    records: Sequence[Output[T]] = (),
    overwrite: bool = False,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Call `analyse` on each frame of `source`, in order, and send on the results.

    Decoding and encoding overlap with it. A camera, or a video that is only shown, is live: the
    newest frame is taken and older ones are dropped. Closing the window ends a run normally, and
    so does Ctrl-C in a live run. Any other interruption leaves no file.

    Parameters
    ----------
    source : path, or "camera:N"
    draw : function
        Makes the uint8 (H, W, 3) picture for `output` and the window, and is not called without
        either. It may reuse its array.
    output : path, optional
        A picture, or a video with the source's timing and sound.
    records : sequence of Output
        Take each frame's result itself: see `label_output` and `text_output`.
    matrix, full_range, threads
        As for `read_video`. `threads` also applies to the encoder.

    Raises
    ------
    DamagedVideoError
        After the outputs have been finished with the frames that were good. The same holds for
        any other error in reading the source, once it has given a frame.
    """
    camera = camera_index(source)
    paths = [path for path in (output, *(record.path for record in records)) if path is not None]
    refuse_clashes(paths, [source] if camera is None else [])
    picture = None if output is None else picture_output(output, threads)
    report, failures = Report(), list[Exception]()

    with ExitStack() as stack:
        window = stack.enter_context(Window()) if show else None
        started = time.perf_counter()
        if camera is None:
            clip = read_video(source, matrix=matrix, full_range=full_range, threads=threads)
        else:
            clip = read_camera(camera)
        live = camera is not None or (show and not clip.still and not picture and not records)

        with ExitStack() as files:
            writers = [files.enter_context(record.open(clip, overwrite)) for record in records]
            save = files.enter_context(picture.open(clip, overwrite)) if picture else None
            interrupted = files.enter_context(_ctrl_c_as_request(live))
            newest = None
            if live:
                newest = files.enter_context(Newest(clip, paced=camera is None, stop=interrupted))
            frames = newest or files.enter_context(_read_ahead(clip))
            # tqdm draws only on a terminal when `disable` is None.
            hidden = None if progress and not clip.still else True
            bar = files.enter_context(
                tqdm(total=clip.count, unit="frame", leave=False, disable=hidden)
            )

            for frame, arrived in _until_failure(frames, failures):
                result = analyse(frame)
                for write in writers:
                    write(frame, result)
                if save or window:
                    drawn = draw(frame, result)
                    if save:
                        save(frame, drawn)
                    report.stopped = window is not None and not window.show(drawn)
                report.add(time.perf_counter() - arrived)
                bar.update()
                if report.stopped:
                    break
            report.stopped |= interrupted.is_set()
            if not report.frames:
                raise failures[0] if failures else KeyboardInterrupt
            clip.origin.complete = not (failures or report.stopped)
            report.dropped = newest.dropped if newest else None

        report.seconds = time.perf_counter() - started
        if window and clip.still and not report.stopped:
            window.wait()
    if failures:
        [failure] = failures
        kept = f"; the good frames are kept in {' and '.join(map(str, paths))}" if paths else ""
        kind = next(k for k in (DamagedVideoError, OSError, ValueError) if isinstance(failure, k))
        raise kind(f"{failure}{kept}") from failure
    return report


def _until_failure(items: Iterable[T], failures: list[Exception]) -> Iterator[T]:
    try:
        yield from items
    except (ValueError, OSError) as error:
        failures.append(error)


@contextmanager
def _read_ahead(clip: Clip) -> Iterator[Iterator[tuple[Frame, float]]]:
    """Decode on another thread, a few frames ahead. Each frame comes with the time it is taken."""

    def frames() -> Iterator[tuple[Frame, float]]:
        if clip.still:
            yield next(clip), time.perf_counter()
            return
        coming = deque(reader.submit(next, clip, None) for _ in range(_FRAMES_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, clip, None))
            yield frame, time.perf_counter()

    with clip, ThreadPoolExecutor(1, "huelex-decoder") as reader:
        yield frames()


@contextmanager
def _ctrl_c_as_request(wanted: bool) -> Iterator[threading.Event]:
    """Turn a first Ctrl-C into an event, so that a recording ends between two frames."""
    pressed = threading.Event()
    if not wanted or threading.current_thread() is not threading.main_thread():
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
