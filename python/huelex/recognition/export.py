"""Files for programs that use the C++ library."""

from huelex import naming
from huelex._typing import StrPath
from huelex.nn import write_archive
from huelex.recognition.detection import Detector, shipped_detectors


def export(
    source: StrPath | naming.Lexicon | Detector, path: StrPath, overwrite: bool = False
) -> None:
    """Write a lexicon or a detector for the C++ library. `source` may be a shipped one's name.

    A lexicon is the entry "lexicon" of a model file, without its metadata.
    """
    if isinstance(source, str) and source.lower() in shipped_detectors():
        source = Detector.load(source)
    if isinstance(source, Detector):
        source.save(path, overwrite)
    else:
        write_archive(path, {"lexicon": naming.load(source).native}, overwrite)
