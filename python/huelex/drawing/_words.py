"""The names of large regions, written on the picture and held steady through a video.

1. The labels are sampled on a coarse grid. A word's cover is the share of the cells beneath it that
   have its term.
2. A word stays where it is while its cover is good, slides if a place nearby is much better, and
   goes when it has been poor for a few frames.
3. Each large blob without a word gets one, deep inside it. That shows once it has lasted a few
   frames, or at once in the first frame and after a cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from huelex.color import as_threads
from huelex.drawing._legend import font_for, writable
from huelex.naming import Blob, Lexicon, find_blobs

Bytes = NDArray[np.uint8]

_GOOD, _POOR, _LOST = 0.8, 0.5, 0.15  # cover
_GAIN = 0.15  # in cover, for which a word slides
_REACH = 5  # cells that a word may slide in a frame
_WAIT = 5  # frames before a word shows, and before a poor one goes
_SPARE_WAIT = 25  # frames before the second word of a blob goes
_CUT = 0.5  # the share of the cells that change
_MIN_AREA = 4  # of a blob, in squares of the text's size
_MAX_TEXT_SIZE = 128  # pixels
_MAX_LETTERS = 40


@dataclass
class _Word:
    term: int
    x: int
    y: int
    width: int
    height: int
    age: int
    poor: int = 0
    spare: int = 0

    def is_in(self, blob: Blob) -> bool:
        x0, y0, x1, y1 = blob.box
        return x0 <= self.x + self.width // 2 < x1 and y0 <= self.y + self.height // 2 < y1


class WordWriter:
    """Writes the `shown` terms on the frames of one video, in order. Frames have this `shape`."""

    def __init__(
        self, lexicon: Lexicon, shown: Sequence[int], shape: tuple[int, ...], threads: int | None
    ) -> None:
        self._lexicon, self._shown, self._threads = lexicon, list(shown), as_threads(threads)
        self._size = min(max(12, round(max(shape) / 48)), _MAX_TEXT_SIZE)
        self._cell = self._size // 4
        self._tags: dict[int, Bytes] = {}
        self._words: list[_Word] = []
        self._grid: Bytes | None = None

    def __call__(self, canvas: Bytes, labels: Bytes) -> None:
        """Write on `canvas`, the picture of the next frame."""
        for term, x, y in self.place(labels):
            tag = self._tag(term)
            canvas[y : y + tag.shape[0], x : x + tag.shape[1]] = tag

    def place(self, labels: Bytes) -> list[tuple[int, int, int]]:
        """The term and the top left pixel of each word in the next frame."""
        cell = self._cell
        height, width = (side // cell * cell for side in labels.shape)
        grid = labels[cell // 2 : height : cell, cell // 2 : width : cell].copy()
        cut = self._grid is None or int(np.count_nonzero(grid != self._grid)) > _CUT * grid.size
        self._grid = grid
        self._words = [word for word in self._words if self._follow(word, grid, cut)]

        least = _MIN_AREA * (self._size / cell) ** 2
        blobs = find_blobs(grid, self._lexicon.terms, self._shown, least, self._threads)
        terms = [self._lexicon.index(blob.term) for blob in blobs]
        named = set()
        for word in self._words:  # The oldest comes first, and counts for its smallest blob.
            homes = [
                i for i, blob in enumerate(blobs) if terms[i] == word.term and word.is_in(blob)
            ]
            word.spare = word.spare + 1 if homes and homes[-1] in named else 0
            named.update(homes[-1:])
        self._words = [w for w in self._words if w.spare < (_SPARE_WAIT if w.age > _WAIT else 1)]
        for i, blob in enumerate(blobs):
            if i not in named:
                self._add(terms[i], blob, grid, _WAIT if cut else 0)
        return [(w.term, w.x * cell, w.y * cell) for w in self._words if w.age >= _WAIT]

    def _follow(self, word: _Word, grid: Bytes, cut: bool) -> bool:
        """Move a word after its region if need be, and tell whether it stays."""
        under = grid[word.y : word.y + word.height, word.x : word.x + word.width]
        cover = float(np.count_nonzero(under == word.term) / under.size)
        if cover < _GOOD - _GAIN and not cut:
            x0, y0 = max(word.x - _REACH, 0), max(word.y - _REACH, 0)
            near = grid[y0 : word.y + word.height + _REACH, x0 : word.x + word.width + _REACH]
            covers = self._covers(near == word.term, x0, y0, word)
            rows, columns = np.indices(covers.shape)
            distances = np.hypot(columns + x0 - word.x, rows + y0 - word.y)
            y, x = divmod(int((covers - 0.01 * distances).argmax()), covers.shape[1])
            if covers[y, x] >= max(cover + _GAIN, _GOOD):
                word.x, word.y, cover = x0 + x, y0 + y, float(covers[y, x])
        if cut or word.age < _WAIT:
            word.age = max(word.age + 1, _WAIT * cut)
            return cover >= _GOOD - _GAIN
        word.age += 1
        word.poor = word.poor + 1 if cover < _POOR else 0
        return cover >= _LOST and word.poor < _WAIT

    def _add(self, term: int, blob: Blob, grid: Bytes, age: int) -> None:
        """Give a blob a word, if one fits: where most around it has the term, near the centroid."""
        height, width = (-(-side // self._cell) for side in self._tag(term).shape[:2])
        x0, y0, x1, y1 = blob.box
        # A word may overhang a narrow region a little.
        x0, y0 = max(x0 - width // 8, 0), max(y0 - 1, 0)
        inside = grid[y0 : y1 + 1, x0 : x1 + width // 8] == term
        if height > inside.shape[0] or width > inside.shape[1]:
            return
        word = _Word(term, 0, 0, width, height, age)
        covers = self._covers(inside, x0, y0, word)
        if covers.max() < _GOOD:
            return
        around = _box_means(np.pad(inside, height), width + 2 * height, 3 * height)
        rows, columns = np.indices(covers.shape)
        center_x, center_y = blob.centroid
        distances = np.hypot(
            columns + x0 + width / 2 - center_x, rows + y0 + height / 2 - center_y
        ) / max(inside.shape)
        merit = np.where(covers >= _GOOD, 2 * covers + around - 0.5 * distances, -np.inf)
        y, x = divmod(int(merit.argmax()), merit.shape[1])
        word.x, word.y = x0 + x, y0 + y
        self._words.append(word)

    def _covers(
        self, inside: NDArray[np.bool_], x0: int, y0: int, word: _Word
    ) -> NDArray[np.float64]:
        """The cover at each place in a part of the grid, or 0 where another word is in the way."""
        covers = _box_means(inside, word.width, word.height)
        for other in self._words:
            if other is not word:
                x, y = other.x - x0, other.y - y0
                rows = slice(max(y - word.height, 0), max(y + other.height + 1, 0))
                covers[rows, max(x - word.width, 0) : max(x + other.width + 1, 0)] = 0
        return covers

    def _tag(self, term: int) -> Bytes:
        """White letters on black in a white frame, which can be read on any colour."""
        if term not in self._tags:
            size = self._size
            text = writable(self._lexicon.terms[term], self._lexicon.colors[term], size)
            text = text[:_MAX_LETTERS]
            font = font_for(text, size)
            tag = Image.new("RGB", (round(font.getlength(text)) + size // 2, size * 5 // 4))
            pen = ImageDraw.Draw(tag)
            pen.rectangle((0, 0, tag.width - 1, tag.height - 1), outline="white")
            pen.text((tag.width / 2, tag.height / 2), text, "white", font, anchor="mm")
            self._tags[term] = np.asarray(tag)
        return self._tags[term]


def _box_means(mask: NDArray[np.bool_], width: int, height: int) -> NDArray[np.float64]:
    """The mean of each whole window, by its top left cell, from a summed-area table."""
    sums = np.zeros((mask.shape[0] + 1, mask.shape[1] + 1))
    sums[1:, 1:] = mask.cumsum(0).cumsum(1)
    rows = sums[height:] - sums[:-height]
    return np.asarray((rows[:, width:] - rows[:, :-width]) / (width * height))
