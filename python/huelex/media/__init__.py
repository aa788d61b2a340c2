"""Pictures, video, cameras and tables, in and out.

Each name loads its module on first use, so that reading a picture does not import PyAV.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from huelex.media.boxes import parse_box as parse_box
    from huelex.media.clips import DamagedVideoError as DamagedVideoError
    from huelex.media.clips import read_video as read_video
    from huelex.media.files import find_pictures as find_pictures
    from huelex.media.labeling import label_media as label_media
    from huelex.media.live import read_camera as read_camera
    from huelex.media.pictures import read_image as read_image
    from huelex.media.pictures import read_mask as read_mask
    from huelex.media.pipeline import run as run
    from huelex.media.share_files import write_shares as write_shares
    from huelex.media.shares import batch_shares as batch_shares
    from huelex.media.tables import read_table as read_table

_MODULES = {
    "DamagedVideoError": "clips",
    "batch_shares": "shares",
    "find_pictures": "files",
    "label_media": "labeling",
    "parse_box": "boxes",
    "read_camera": "live",
    "read_image": "pictures",
    "read_mask": "pictures",
    "read_table": "tables",
    "read_video": "clips",
    "run": "pipeline",
    "write_shares": "share_files",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return list(_MODULES)
