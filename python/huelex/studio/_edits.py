"""What the user has made so far, and the history of it."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from huelex.naming import Lexicon, Light
from huelex.plots import munsell_chart
from huelex.studio._strokes import Stroke, painted_over

_MAX_STEPS = 200


@dataclass(frozen=True)
class Edits:
    """All that undo takes back.

    Attributes
    ----------
    title : str
        The name of the lexicon that the edits began from.
    text : str
        The lexicon's file. A `Lexicon` would keep its label tables alive in the history.
    edited : bool
        Whether the lexicon has changed since then.
    chart : tuple of str or None
        The name that each chip of the Munsell chart had then.
    """

    title: str
    text: str
    chart: tuple[str | None, ...]
    edited: bool = False
    light: Light | None = None
    strokes: tuple[Stroke, ...] = ()

    @classmethod
    def starting_from(cls, title: str, lexicon: Lexicon) -> Self:
        return cls(title, lexicon.to_json(), chip_names(lexicon))

    def with_lexicon(self, lexicon: Lexicon) -> Self:
        """Strokes of a term that `lexicon` lacks are left out."""
        kept = tuple(s for s in self.strokes if s.term is None or s.term in lexicon.terms)
        return replace(self, text=lexicon.to_json(), edited=True, strokes=kept)

    def with_taught(self, term: str) -> Self:
        """Give `term` the strokes that have none. They paint over those that are beneath them."""
        old = [stroke for stroke in self.strokes if stroke.term is not None]
        new = [replace(stroke, term=term) for stroke in self.strokes if stroke.term is None]
        return replace(self, strokes=(*painted_over(old, new), *new))

    def with_name(self, old: str, new: str) -> Self:
        strokes = tuple(replace(s, term=new) if s.term == old else s for s in self.strokes)
        chart = tuple(new if name == old else name for name in self.chart)
        return replace(self, strokes=strokes, chart=chart)


def chip_names(lexicon: Lexicon) -> tuple[str | None, ...]:
    """The term of each place in the chart, row by row; None where it has no chip."""
    labels = lexicon.label(munsell_chart()).ravel().tolist()
    return tuple(map(dict(enumerate(lexicon.terms)).get, labels))


class _Step(NamedTuple):
    action: str
    edits: Edits


class History:
    """The present edits, with undo and redo."""

    def __init__(self, edits: Edits) -> None:
        self.now = edits
        self._past: deque[_Step] = deque(maxlen=_MAX_STEPS)
        self._future: deque[_Step] = deque()
        self._gesture: str | None = None

    def commit(self, action: str, edits: Edits, gesture: str | None = None) -> None:
        """Make `edits` the present. Consecutive commits of one `gesture` are one step."""
        if edits == self.now:
            return
        if gesture is None or gesture != self._gesture:
            self._past.append(_Step(action, self.now))
        self.now, self._gesture = edits, gesture
        self._future.clear()

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def actions(self) -> dict[str, str | None]:
        """What undo and redo would each change."""
        sides = {"undo": self._past, "redo": self._future}
        return {name: steps[-1].action if steps else None for name, steps in sides.items()}

    def _travel(self, towards: deque[_Step], behind: deque[_Step]) -> None:
        if towards:
            action, edits = towards.pop()
            behind.append(_Step(action, self.now))
            self.now, self._gesture = edits, None
