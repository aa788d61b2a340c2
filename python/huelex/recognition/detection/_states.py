"""The classifiers that read a state in a detection's box, as a detector's file holds them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from huelex._typing import StrPath
from huelex.nn import Network, read_archive
from huelex.recognition.classifiers import classifier_file

_PARTS = "network", "labels", "reading"


class StateClassifier(NamedTuple):
    """A classifier of the boxes of one label, such as `lamps` for lights.

    Attributes
    ----------
    network : huelex.nn.Network
        Gives a crop the log-probability of each state.
    states : strings
        In the order of its outputs.
    context : float
        The crop is this many times as wide and as high as the box.
    min_height, min_probability : float
        A box gets no state if it is lower, in the frame's pixels, or if no state is that likely.
    """

    network: Network
    states: Sequence[str]
    context: float = 1
    min_height: float = 0
    min_probability: float = 0


def state_entries(chosen: Mapping[str, StateClassifier | StrPath]) -> dict[str, Any]:
    """The entries of a detector's file that hold each label's classifier."""
    entries: dict[str, Any] = {}
    for label, source in chosen.items():
        network, states, *reading = source if isinstance(source, tuple) else _load(source)
        parts = network, list(states), np.array(reading, float)
        entries |= {f"{label}.{name}": part for name, part in zip(_PARTS, parts, strict=True)}
    return entries


def states_in(entries: Mapping[str, Any], labels: Sequence[str]) -> dict[str, StateClassifier]:
    """The inverse of `state_entries`."""
    return {x: _from_entries(entries, f"{x}.") for x in labels if f"{x}.network" in entries}


def _from_entries(entries: Mapping[str, Any], prefix: str = "") -> StateClassifier:
    network, states, reading = (entries.get(prefix + name, ()) for name in _PARTS)
    return StateClassifier(network, tuple(states), *map(float, reading[:3]))


def _load(source: StrPath) -> StateClassifier:
    entries = read_archive(classifier_file(source))
    if "classifier" not in entries:
        raise ValueError(f"{source} holds no classifier")
    return _from_entries(entries)
