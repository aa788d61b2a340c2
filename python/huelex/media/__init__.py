"""Running a function over video, and the colours and objects in many files."""

from huelex.io import DamagedVideoError
from huelex.jobs import batch_shares, describe_video, find_objects, run, write_shares

__all__ = [
    "DamagedVideoError",
    "batch_shares",
    "describe_video",
    "find_objects",
    "run",
    "write_shares",
]
