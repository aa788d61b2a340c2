"""Running a function over pictures, video or a camera, and the shares of colours in many files."""

from huelex.io import DamagedVideoError
from huelex.jobs import batch_shares, run, write_shares

__all__ = ["DamagedVideoError", "batch_shares", "run", "write_shares"]
