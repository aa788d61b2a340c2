"""The detector. cpp/detection/detector.cpp describes its method."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from huelex import _core, naming
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, Pixels, as_array, as_box, as_threads
from huelex.io import as_pixels
from huelex.naming import Lexicon
from huelex.nn import MAX_ARCHIVE_BYTES, FitContext, Network, unpack_archive, write_archive
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._results import Columns, Detections, from_columns
from huelex.recognition.detection._scenes import Scene
from huelex.recognition.detection._training import train_archive

_FOLDER = Path(__file__).with_name("models")
CANDIDATES = 128


def shipped_detectors() -> tuple[str, ...]:
    """The names that `Detector.load` knows."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.huelex")))


class Detector:
    """Finds objects in whole frames and names their colours. Make one with `load` or `train`.

    It is immutable, picklable and safe to share between threads.
    """

    def __init__(self, archive: bytes, lexicon: StrPath | Lexicon = "photo") -> None:
        self._archive, self._native = archive, _core.detection.Detector(archive)
        self._labels, self._lexicon = tuple(self._native.labels), naming.load(lexicon)
        self._idle: list[_core.detection.Scanner] = []

    @classmethod
    def load(cls, source: StrPath = "road", lexicon: StrPath | Lexicon = "photo") -> Self:
        """Load a shipped detector by name, or a file that `save` wrote. No code in it is run.

        Colours are named with `lexicon`.

        Raises
        ------
        FileNotFoundError
            If there is no such name or file. The message lists the names.
        ValueError
            If the file is damaged, of a later version, or holds no detector.
        """
        path, names = Path(source), shipped_detectors()
        if isinstance(source, str) and source.lower() in names:
            path = _FOLDER / f"{source.lower()}.huelex"
        if not path.exists():
            raise FileNotFoundError(
                f"there is no detector file {source}, and the shipped detectors are "
                + ", ".join(names)
            )
        with path.open("rb") as file:
            archive = file.read(MAX_ARCHIVE_BYTES + 1)
        lexicon = naming.load(lexicon)
        try:
            return cls(archive, lexicon)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None

    @classmethod
    def train(
        cls,
        scenes: Iterable[Scene],
        *,
        steps: int = 4000,
        mirror: bool = True,
        min_size: float | None = None,
        random_state: int | None = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Train a detector for the labels in `scenes`, mining its own mistakes as it goes.

        Parameters
        ----------
        steps : int
            Of gradient descent, for each of the two networks.
        mirror : bool
            Whether a mirrored object keeps its label.
        min_size : float, optional
            The size at which searches start. By default it suits the smallest boxes, from 16 up.
        random_state : int or None
            The same seed and scenes give the same detector.
        """
        check_whole("steps", steps, 10, 10**7)
        if min_size is not None:
            check_real("min_size", min_size, 8, 1 << 16)
        context = FitContext(np.random.default_rng(random_state), as_threads(threads), progress)
        return cls(train_archive(list(scenes), steps, mirror, min_size, context))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the file that `load` and the C++ library read. It does not hold the lexicon."""
        write_archive(path, unpack_archive(self._archive), overwrite)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._labels

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon

    @property
    def min_size(self) -> float:
        """The size at which a search starts, unless told otherwise."""
        return self._native.min_size

    @property
    def networks(self) -> tuple[Network, Network]:
        """The network that searches, and the one that confirms."""
        return Network.from_native(self._native.search), Network.from_native(self._native.confirm)

    def detect(
        self,
        image: ImageLike,
        *,
        threshold: float = 0.5,
        region: ArrayLike | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        candidates: int = CANDIDATES,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> Detections:
        """Find the objects in a picture or `Frame`.

        Parameters
        ----------
        threshold : float
            The minimum score to report, from 0 to 1.
        region : x0, y0, x1, y1, optional
            Search only here. Boxes are still in the pixels of the whole frame.
        min_size, max_size : float, optional
            Search for and report only these sizes, from 8 pixels up. The size of a box is the
            side of the square with its area. Doubling `min_size` quarters the search.
        candidates : int
            The most boxes that the search hands on. Raise it for frames with dozens of objects.
        """
        options = search_options(threshold, region, min_size, max_size, candidates)
        columns = self._find(as_pixels(image, layout), options, threads)
        return from_columns(columns, self._labels, self._lexicon)

    def _find(
        self, pixels: Pixels, options: _core.detection.Options, threads: int | None
    ) -> Columns:
        try:
            scanner = self._idle.pop()
        except IndexError:
            scanner = _core.detection.Scanner(self._native)
        columns = scanner.detect(pixels, self._lexicon.native, options, as_threads(threads))
        self._idle.append(scanner)
        return columns

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._archive, self._lexicon)

    def __repr__(self) -> str:
        return f"<Detector of {', '.join(self.labels)}>"


def search_options(
    threshold: float,
    region: ArrayLike | None,
    min_size: float | None,
    max_size: float | None,
    candidates: int,
) -> _core.detection.Options:
    """The options of `Detector.detect`, checked and in the core's form."""
    check_real("threshold", threshold, 0, 1)
    check_whole("candidates", candidates, 1, _core.detection.MAX_CANDIDATES)
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None:
            check_real(name, size, 8, np.inf)
    if region is not None:  # As floats, (0, 0, 1, 1) is refused too: no search covers one pixel.
        region = as_array(region, "region").astype(float)
    corners = None if region is None else as_box(region, "region", "numbers")
    return _core.detection.Options(threshold, corners, min_size, max_size, candidates)
