"""Reading frames with labelled boxes."""

from huelex.datasets import read_scenes

__all__ = ["read_scenes"]
