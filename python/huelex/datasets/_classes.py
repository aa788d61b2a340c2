"""From labels as a data set spells them to the names of classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from huelex.datasets._annotations import AnnotationSet


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split())


def _folded(label: str) -> str:
    return _plain(label).casefold()


@lru_cache(maxsize=1024)
def loose(label: str) -> str:
    """The same for "Red Sign", "red_sign" and "redsign", but not for "r1-1" and "r11"."""
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])", "", _folded(label))


def class_names(sets: Iterable[AnnotationSet]) -> dict[str, str]:
    """The class of each label: the label in lower case, unless that would join two listed ones."""
    labels, clashing = dict[str, None](), set()
    for source in sets:
        listed = Counter(map(_folded, source.class_names))
        clashing |= {key for key, count in listed.items() if count > 1}
        labels |= {a.label: None for frame in source.frames.values() for a in frame}
        labels |= dict.fromkeys(sorted(source.class_names))
    first: dict[str, str] = {}
    return {
        label: label
        if _folded(label) in clashing
        else first.setdefault(_folded(label), _plain(label).lower())
        for label in labels
    }


def match_class(typed: str, classes: Collection[str]) -> str | None:
    """The class that a user means: as spelled, else in any letter case, else by `loose`."""
    forms: tuple[Callable[[str], str], ...] = (str, _folded, loose)
    for form in forms:
        found = sorted(name for name in classes if form(name) == form(typed))
        if len(found) > 1:
            raise ValueError(f"the label {typed} could be {' or '.join(found)}; spell it as one")
        if found:
            return found[0]
    return None
