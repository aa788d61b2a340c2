"""The state of a studio, and the commands that change it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation

from huelex.color import Box, Frame, as_box
from huelex.fitting import correct
from huelex.jobs import RunOptions, Source
from huelex.naming import (
    UNLABELED,
    Lexicon,
    Light,
    angles_of,
    as_colors,
    load,
    rotation,
    shipped_lexicons,
)
from huelex.recognition import Detector
from huelex.studio._edits import Edits, History
from huelex.studio._player import Player
from huelex.studio._strokes import Point, Stroke
from huelex.studio._usage import LEXICON_FILE, LIGHT_FILE

# Each stroke keeps its frame in memory.
_MAX_FRAMES = 50

COMMANDS: dict[str, Callable[..., None]] = {}
"""What the page may ask for, by name."""


def _command(method: Callable[..., None]) -> Callable[..., None]:
    COMMANDS[method.__name__] = method
    return method


class Session:
    """One source, the edits made so far, and the switches. Use it from one thread at a time.

    It outlives any page, so a reload loses nothing. A command that raises has changed nothing.

    Attributes
    ----------
    frame : Frame
        The frame last shown, which strokes and boxes refer to.
    kept : set
        The lexicon texts and lights that the user has as files.
    changed : callable
        Called, from another thread, when there is a new frame to show.
    """

    def __init__(
        self,
        source: Source,
        lexicon: Lexicon,
        title: str,
        *,
        light: Light | None = None,
        context: bool = False,
        options: RunOptions,
    ) -> None:
        self.history = History(replace(Edits.starting_from(title, lexicon), light=light))
        self.context, self.options = context, options
        self.detector: Detector | None = None
        self.lightness = 55.0
        self.pointed: Point | None = None
        self.box: Box | None = None
        self.kept: set[str | Light | None] = {self.edits.text, light, None}
        self.taught: str | None = None
        self.changed: Callable[[], None] = lambda: None
        self.player = Player(source, options, lambda: self.changed())
        self.frame = self.player.frame
        self._parsed = self.edits.text, lexicon
        self._brushed: dict[float | None, Frame] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.player.close()

    @property
    def edits(self) -> Edits:
        return self.history.now

    @property
    def lexicon(self) -> Lexicon:
        """Read from the very text that is downloaded, so that the two cannot differ."""
        if self._parsed[0] != self.edits.text:
            self._parsed = self.edits.text, Lexicon.from_json(self.edits.text)
        return self._parsed[1]

    def catch_up(self) -> None:
        """Take the player's frame. One that has been brushed before is known again by its time."""
        frame = self.player.frame
        self.frame = frame if self.player.live else self._brushed.get(frame.time, frame)

    def open(self, source: Source) -> None:
        """Show another source. The strokes on the last one still count."""
        player = Player(source, self.options, lambda: self.changed())
        self.player.close()
        self.player, self.frame, self.pointed, self.box = player, player.frame, None, None
        self._brushed.clear()

    def start_from(self, title: str, lexicon: Lexicon) -> None:
        fresh = Edits.starting_from(title, lexicon)
        strokes = self.edits.with_lexicon(lexicon).strokes
        self.kept.add(fresh.text)
        self.history.commit(
            f"open {title}", replace(fresh, light=self.edits.light, strokes=strokes)
        )

    def set_light(self, light: Light | None) -> None:
        action = "clear the light" if light is None else "set the light"
        self.history.commit(action, replace(self.edits, light=light))

    def rescue(self) -> Path | None:
        """Save edits that were never downloaded to a new temporary folder, and return that."""
        if {self.edits.text, self.edits.light} <= self.kept:
            return None
        folder = Path(mkdtemp(prefix="huelex-edits-"))
        self.lexicon.save(folder / LEXICON_FILE)
        if self.edits.light is not None:
            self.edits.light.save(folder / LIGHT_FILE)
        return folder

    @_command
    def play(self, playing: bool) -> None:
        self.player.play(bool(playing))

    @_command
    def seek(self, time: float) -> None:
        self.player.seek(_within("time", time, 0, self.player.duration))

    @_command
    def point(self, x: float, y: float) -> None:
        self.pointed = self._on_frame((x, y))

    @_command
    def describe(self, box: Box | None) -> None:
        self.box = None if box is None else as_box(box, require="area")

    @_command
    def cut(self, lightness: float) -> None:
        self.lightness = _within("lightness", lightness, 0, 100)

    @_command
    def use_lexicon(self, name: str) -> None:
        if name not in shipped_lexicons():  # Anything else would be read as a path.
            raise ValueError(f"there is no shipped lexicon {name!r}")
        self.start_from(name, load(name))

    @_command
    def use_context(self, on: bool) -> None:
        self.context = bool(on)

    @_command
    def use_detector(self, on: bool) -> None:
        self.detector = Detector.load("road") if on else None

    @_command
    def pick_grey(self, box: Box) -> None:
        self.set_light(Light.from_grey(self.frame, box))

    @_command
    def estimate_light(self) -> None:
        self.set_light(Light.estimate(self.frame))

    @_command
    def clear_light(self) -> None:
        self.set_light(None)

    @_command
    def brush(self, points: Sequence[Point], radius: float) -> None:
        if len({self.frame, *(stroke.frame for stroke in self.edits.strokes)}) > _MAX_FRAMES:
            raise ValueError(f"at most {_MAX_FRAMES} frames can be brushed; clear the strokes")
        opaque = self.lexicon.label(self.frame, threads=self.options.threads) != UNLABELED
        radius = _within("radius", radius, 0.5, max(self.frame.shape))
        new = Stroke.on(self.frame, opaque, [self._on_frame(point) for point in points], radius)
        self.history.commit("brush", replace(self.edits, strokes=(*self.edits.strokes, new)))
        own = {*self._brushed.values(), self.frame}
        self._brushed = {s.frame.time: s.frame for s in self.edits.strokes if s.frame in own}

    @_command
    def clear_strokes(self) -> None:
        self.history.commit("clear the strokes", replace(self.edits, strokes=()))

    @_command
    def teach(self, term: str) -> None:
        """Give `term` the strokes that have none, and correct the lexicon by all the strokes."""
        lexicon, light = self.lexicon, self.edits.light or Light()
        term = lexicon.terms[lexicon.index(term)] if term in lexicon else term.strip()
        edits = self.edits.with_taught(term)
        colors = defaultdict(list)
        for stroke in edits.strokes:
            colors[str(stroke.term)].append(stroke.colors)
        if term not in colors:
            raise ValueError(f"first brush over the pixels that should be called {term}")
        examples = {name: light.correct(np.vstack(own)) for name, own in colors.items()}
        taught = correct(lexicon, examples, threads=self.options.threads)
        self.history.commit(f"teach {term}", edits.with_lexicon(taught))
        self.taught = term

    @_command
    def edit(self, term: str, gesture: str | None = None, **fields: Any) -> None:
        edited = self.lexicon.edit(term, **fields)
        self.history.commit(f"edit {term}", self.edits.with_lexicon(edited), gesture)

    @_command
    def turn(
        self, term: str, angles: list[float], by: list[float], gesture: str | None = None
    ) -> None:
        """Set a term's angles to `angles`, turned by the rotation vector `by`."""
        turned = Rotation.from_rotvec(by).as_matrix() @ rotation(np.array(angles, np.float64))
        self.edit(term, gesture, angles=angles_of(turned))

    @_command
    def add(self, name: str, color: str) -> None:
        if name in self.lexicon:
            raise ValueError(f"there is already a term {name!r}")
        rgb = as_colors([color], 1)
        added = self.lexicon.teach(name, rgb, color=rgb[0], threads=self.options.threads)
        self.history.commit(f"add {name}", self.edits.with_lexicon(added))

    @_command
    def rename(self, term: str, name: str, color: str | None = None) -> None:
        row = self.lexicon.index(term)
        renamed = self.lexicon.edit(term, color=color).rename(term, name)
        edits = self.edits.with_name(self.lexicon.terms[row], renamed.terms[row])
        self.history.commit(f"rename {term}", edits.with_lexicon(renamed))

    @_command
    def drop(self, term: str) -> None:
        self.history.commit(f"drop {term}", self.edits.with_lexicon(self.lexicon.drop(term)))

    @_command
    def undo(self) -> None:
        self.history.undo()

    @_command
    def redo(self) -> None:
        self.history.redo()

    def _on_frame(self, point: Point) -> Point:
        (x, y), (height, width) = point, self.frame.shape
        return _within("x", x, 0, width - 0.5), _within("y", y, 0, height - 0.5)


def _within(name: str, value: float, low: float, high: float) -> float:
    if not np.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(min(max(value, low), high))
