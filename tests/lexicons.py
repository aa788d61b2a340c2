"""Lexicons for tests."""

import numpy as np

import huelex
from huelex.reference import color as reference


def fresh(name="photo"):
    """A shipped lexicon with tables of its own, still empty."""
    return huelex.Lexicon.from_json(huelex.load(name).to_json())


def with_tables(lexicon):
    """Names enough pixels for the lexicon to start using its tables."""
    lexicon.label(np.zeros((1 << 21, 3), np.uint8))
    assert lexicon.table_bytes > 0
    return lexicon


def random_lexicon(count, space="lab", seed=0):
    rng = np.random.default_rng(seed)
    centers = reference.convert(rng.random((count, 3)), space)
    parameters = np.column_stack(
        [
            centers,
            rng.uniform(8, 40, (count, 3)),
            rng.uniform(-np.pi, np.pi, (count, 3)),
            rng.uniform(0.1, 0.4, count),
        ]
    )
    return huelex.Lexicon([f"term {i}" for i in range(count)], parameters, space)


def all_colors():
    """The 2^24 colours, as a picture of 4096 x 4096."""
    words = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    return np.ascontiguousarray(words[..., :3])
