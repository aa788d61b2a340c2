"""Reading labelled crops."""

from huelex.datasets import read_crops

__all__ = ["read_crops"]
