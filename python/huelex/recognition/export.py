"""Files for programs that use the C++ library."""

from huelex import naming
from huelex._files import StrPath
from huelex.recognition.detection import Detector, shipped_detectors
from huelex.recognition.storage import write_archive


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
        write_archive(path, {"lexicon": naming.load(source)._native}, overwrite)
