"""Reading frames with labelled boxes."""

from huelex.datasets import DatasetWarning, read_scenes

__all__ = ["DatasetWarning", "read_scenes"]
