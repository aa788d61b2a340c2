"""Reading named colours to fit a lexicon to."""

from huelex.datasets import read_examples

__all__ = ["read_examples"]
