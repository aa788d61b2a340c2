"""Lexicons of colour terms, and what they tell about pixels."""

from huelex.naming.lexicon import UNLABELED, Lexicon
from huelex.naming.loading import load, shipped_lexicons
from huelex.naming.regions import Region
from huelex.naming.stream import Stream
from huelex.naming.terms import term_key

__all__ = ["UNLABELED", "Lexicon", "Region", "Stream", "load", "shipped_lexicons", "term_key"]
