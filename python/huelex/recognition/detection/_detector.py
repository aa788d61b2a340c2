"""The detector: a dense search, then a closer look at what it finds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from huelex import _core, naming
from huelex._typing import StrPath
from huelex.color import Image, Layout, as_threads
from huelex.io import as_pixels, atomic_output
from huelex.naming import Lexicon
from huelex.nn import Network, Run
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._results import DETECTION, Detections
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
            archive = file.read(_core.nn.MAX_ARCHIVE_BYTES + 1)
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
        seed: int = 0,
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
        """
        check_whole("steps", steps, 10, 10**7)
        if min_size is not None:
            check_real("min_size", min_size, 8, 1 << 16)
        run = Run(np.random.default_rng(seed), as_threads(threads), progress)
        return cls(train_archive(list(scenes), steps, mirror, min_size, run))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the file that `load` and the C++ library read. It does not hold the lexicon."""
        with atomic_output(path, overwrite) as temporary:
            temporary.write_bytes(self._archive)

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
        return self._native.search, self._native.confirm

    def detect(
        self,
        image: Image,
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
            The least score to report, from 0 to 1.
        region : x0, y0, x1, y1, optional
            Search only here. Boxes are still in the pixels of the whole frame.
        min_size, max_size : float, optional
            Search for and report only these sizes, from 8 pixels up. The size of a box is the
            side of the square with its area. Doubling `min_size` quarters the search.
        candidates : int
            The most boxes that the search hands on. Raise it for frames with dozens of objects.
        """
        options = (threshold, region, min_size, max_size, candidates)
        records = self._records(image, *options, layout, threads)
        return Detections(np.frombuffer(records, DETECTION), self.labels, self.lexicon.terms)

    def _records(
        self,
        image: Image,
        threshold: float,
        region: ArrayLike | None,
        min_size: float | None,
        max_size: float | None,
        candidates: int,
        layout: Layout,
        threads: int | None,
    ) -> bytes:
        check_real("threshold", threshold, 0, 1)
        check_whole("candidates", candidates, 1, _core.detection.MOST_CANDIDATES)
        for name, size in (("min_size", min_size), ("max_size", max_size)):
            if size is not None:
                check_real(name, size, 8, np.inf)
        options = (_corners(region), min_size, max_size, threshold, candidates, as_threads(threads))
        pixels = as_pixels(image, layout)
        try:
            scanner = self._idle.pop()
        except IndexError:
            scanner = _core.detection.Scanner(self._native)
        records = scanner.detect(pixels, self._lexicon._native, *options)
        self._idle.append(scanner)
        return records

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._archive, self._lexicon)

    def __repr__(self) -> str:
        return f"<Detector of {', '.join(self.labels)}>"


def _corners(region: ArrayLike | None) -> list[float] | None:
    if region is None:
        return None
    corners = np.asarray(region)
    if corners.shape != (4,) or corners.dtype.kind not in "iuf":
        raise ValueError(f"region must be four numbers, x0, y0, x1, y1, not {region!r}")
    return [float(value) for value in corners]
