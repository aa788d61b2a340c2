"""The detector. cpp/detection/detector.cpp describes its method."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from huelex import _core, naming
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, Pixels, as_array, as_box, as_threads
from huelex.io import as_pixels
from huelex.naming import Lexicon
from huelex.nn import FitContext, Network, read_archive, write_archive
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._results import Columns, Detections, from_columns
from huelex.recognition.detection._scenes import Scene
from huelex.recognition.detection._settings import SingleShotSettings
from huelex.recognition.detection._states import StateClassifier, state_entries, states_in
from huelex.recognition.detection._training import train_cascade

_FOLDER = Path(__file__).with_name("models")
# These are files of their own in the package, and `load` adds them.
_SHIPPED_CLASSIFIERS: dict[str, dict[str, StrPath]] = {"road": {"light": "lamps", "sign": "signs"}}
CANDIDATES = 128


def shipped_detectors() -> tuple[str, ...]:
    """The names that `Detector.load` knows."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.huelex")))


class Detector:
    """Finds objects in whole frames, names their colours and reads their states.

    Make one with `load`, `train` or `from_network`. It is immutable, picklable and safe to share
    between threads.
    """

    def __init__(self, entries: Mapping[str, Any], lexicon: StrPath | Lexicon = "photo") -> None:
        self._entries = dict(entries)
        self._native = _core.detection.Detector(
            {k: v.native if isinstance(v, Network) else v for k, v in entries.items()}
        )
        self._labels, self._states = tuple(self._native.labels), tuple(self._native.states)
        self._lexicon = naming.load(lexicon)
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
        classifiers: dict[str, StrPath] = {}
        if isinstance(source, str) and source.lower() in names:
            path = _FOLDER / f"{source.lower()}.huelex"
            classifiers = _SHIPPED_CLASSIFIERS.get(path.stem, {})
        if not path.exists():
            raise FileNotFoundError(
                f"there is no detector file {source}, and the shipped detectors are "
                + ", ".join(names)
            )
        entries, lexicon = read_archive(path) | state_entries(classifiers), naming.load(lexicon)
        try:
            return cls(entries, lexicon)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None

    @classmethod
    def from_network(
        cls,
        network: Network,
        labels: Iterable[str],
        settings: SingleShotSettings | None = None,
        classifiers: Mapping[str, StateClassifier | StrPath] | None = None,
        lexicon: StrPath | Lexicon = "photo",
    ) -> Self:
        """A single-shot detector around a trained network.

        Parameters
        ----------
        network : huelex.nn.Network
            It reads one image, whose sides are any multiples of 4. Each output is named for its
            stride, as "stride8", and gives each cell a logit for each label, and then dx, dy,
            log w and log h. The box's centre is at (cell + 0.5 + d) times the stride, and its
            sides are w and h times the stride.
        classifiers : mapping, optional
            As for `with_classifiers`.
        """
        if not isinstance(network, Network):
            raise TypeError(f"a detector needs a huelex.nn.Network, not {type(network).__name__}")
        names = [labels] if isinstance(labels, str) else list(labels)
        if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            raise ValueError(f"labels must be distinct strings, not {names!r}")
        entries = (settings or SingleShotSettings()).entries(names)
        detector = cls({"detector": names, "network": network, **entries}, lexicon)
        return detector.with_classifiers(classifiers) if classifiers else detector

    def with_classifiers(self, classifiers: Mapping[str, StateClassifier | StrPath]) -> Self:
        """A copy in which these, and no others, read the states of boxes.

        Each label maps to a `StateClassifier`, a classifier's file, or the name of a shipped one.
        """
        label_numbers(classifiers, self._labels)
        former = state_entries(self.classifiers)
        kept = {name: entry for name, entry in self._entries.items() if name not in former}
        return type(self)(kept | state_entries(classifiers), self._lexicon)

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
        """Train a cascade for the labels in `scenes`, mining its own mistakes as it goes.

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
        return cls(train_cascade(list(scenes), steps, mirror, min_size, context))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the file that `load` and the C++ library read.

        It holds the classifiers of states, but not the lexicon.
        """
        write_archive(path, self._entries, overwrite)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._labels

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon

    @property
    def states(self) -> tuple[str, ...]:
        """All that its classifiers can read in a box."""
        return self._states

    @property
    def classifiers(self) -> dict[str, StateClassifier]:
        """The classifier of each label that has states."""
        return states_in(self._entries, self._labels)

    @property
    def threshold(self) -> float:
        """The minimum score to report, unless told otherwise."""
        return round(self._native.threshold, 6)

    @property
    def min_size(self) -> float:
        """The size of the smallest objects that it finds, unless told otherwise.

        For a single-shot detector it is in the pixels of the resized frame.
        """
        return self._native.min_size

    @property
    def networks(self) -> tuple[Network, ...]:
        """A single-shot detector's one network, or those of a cascade that search and confirm."""
        names = ["network"] if "network" in self._entries else ["search", "confirm"]
        return tuple(self._entries[name] for name in names)

    @property
    def settings(self) -> SingleShotSettings | None:
        """Those of a single-shot detector. A cascade has none."""
        if "network" not in self._entries:
            return None
        return SingleShotSettings.from_entries(self._entries, self._labels)

    def detect(
        self,
        image: ImageLike,
        *,
        threshold: float | None = None,
        region: ArrayLike | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        candidates: int = CANDIDATES,
        labels: str | Iterable[str] | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> Detections:
        """Find the objects in a picture or `Frame`.

        Parameters
        ----------
        threshold : float, optional
            The minimum score to report, from 0 to 1. By default it is the detector's own.
        region : x0, y0, x1, y1, optional
            Search only here. Boxes are still in the pixels of the whole frame.
        min_size, max_size : float, optional
            Search for and report only these sizes, from 8 pixels up. The size of a box is the
            side of the square with its area.
        candidates : int
            The most boxes to keep. A cascade spends several on each object.
        labels : str or list of str, optional
            Report only these. No time is spent on the colours and states of the others.
        """
        wanted = [] if labels is None else label_numbers(labels, self._labels)
        if labels is not None and not wanted:
            raise ValueError("labels is empty; leave it out to report every label")
        options = search_options(threshold, region, min_size, max_size, candidates, wanted)
        columns = self._find(as_pixels(image, layout), options, threads)
        return from_columns(columns, self._labels, self._lexicon, states=self._states)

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
        return type(self), (self._entries, self._lexicon)

    def __repr__(self) -> str:
        return f"<Detector of {', '.join(self.labels)}>"


def label_numbers(wanted: str | Iterable[str], labels: Sequence[str]) -> list[int]:
    """The index of each wanted label."""
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    for name in names:
        if name not in labels:
            raise ValueError(f"the detector has no label {name!r}; it finds {', '.join(labels)}")
    return [labels.index(name) for name in names]


def search_options(
    threshold: float | None,
    region: ArrayLike | None,
    min_size: float | None,
    max_size: float | None,
    candidates: int,
    labels: Sequence[int] = (),
    describe_threshold: float = 0,
) -> _core.detection.Options:
    """The options of `Detector.detect`, checked and in the core's form.

    No `labels` stands for all. A box under `describe_threshold` gets no colour and no state.
    """
    if threshold is not None:
        check_real("threshold", threshold, 0, 1)
    check_whole("candidates", candidates, 1, _core.detection.MAX_CANDIDATES)
    for name, size in (("min_size", min_size), ("max_size", max_size)):
        if size is not None:
            check_real(name, size, 8, np.inf)
    if region is not None:  # As floats, (0, 0, 1, 1) is refused too: no search covers one pixel.
        region = as_array(region, "region").astype(float)
    corners = None if region is None else as_box(region, "region", "numbers")
    return _core.detection.Options(
        threshold, corners, min_size, max_size, candidates, list(labels), describe_threshold
    )
