"""Whole jobs over files, folders, cameras and clusters.

A `Job` turns the frames of one source into results. `_sources` opens a source as a feed of frames,
and `_runner` takes a job over one source or many. `_rendering` is the job that draws and shows each
frame, and `_table_writer` gathers a job's rows in a file. Each command has a module above these.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
