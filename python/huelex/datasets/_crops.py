"""Labelled crops, kept as a folder for each class."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.io import find_pictures
from huelex.io.image import read_image
from huelex.nn import Size
from huelex.recognition.classifiers import as_crops, resized

_MAX_LISTED = 5
_SPLIT_FOLDERS = ("train", "training", "val", "valid", "validation", "test", "testing")


class LabeledCrops(NamedTuple):
    crops: NDArray[np.uint8]
    labels: NDArray[np.str_]
    groups: NDArray[np.intp]
    paths: list[Path]


def read_crops(folder: StrPath, size: Size = 64, *, progress: bool = False) -> LabeledCrops:
    """Read the pictures in each subfolder of `folder`, whose name is their label.

    A folder inside a class's folder is a group, such as one drive; folders of the same name are
    one group across classes. Any other picture is a group of its own.

    Parameters
    ----------
    size : int or (height, width)
        The size to which each picture is resized as it is read.

    Returns
    -------
    LabeledCrops(crops, labels, groups, paths)
        uint8 (N, height, width, 3), and a label, a group number and a path for each.

    Raises
    ------
    ValueError
        If a class has no pictures, or some cannot be read. The message names them.
    """
    root = Path(folder)
    classes = sorted(
        path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__"))
    )
    if not classes:
        raise ValueError(
            f"{root} needs a folder of pictures for each class, such as {root / 'car'}"
        )
    parts = [path for path in classes if path.name.lower() in _SPLIT_FOLDERS]
    if len(parts) > 1 and all(any(map(Path.is_dir, part.iterdir())) for part in parts):
        raise ValueError(
            f"{root} is split into {' and '.join(part.name for part in parts)}, which are no "
            f"classes; name one part, such as {parts[0]}"
        )
    paths, labels, groups = [], [], []
    group_numbers: dict[str | Path, int] = {}
    for class_folder in classes:
        if not (pictures := find_pictures(class_folder)):
            raise ValueError(f"{class_folder} holds no pictures; add some or remove the folder")
        for path in pictures:
            first, *deeper = path.relative_to(class_folder).parts
            paths.append(path)
            labels.append(_text(class_folder.name))
            groups.append(group_numbers.setdefault(first if deeper else path, len(group_numbers)))

    crops, faults = np.empty((len(paths), *np.broadcast_to(size, 2), 3), np.uint8), []
    for i, path in enumerate(progress_bar(progress, "crop", paths, title="reading")):
        try:
            crops[i] = resized(as_crops(read_image(path)), size, 1)[0]
        except (OSError, ValueError) as error:
            faults.append(str(error))
    if faults:
        more = f"; and {len(faults) - _MAX_LISTED} more" if len(faults) > _MAX_LISTED else ""
        raise ValueError(
            f"{len(faults)} of {len(paths)} crops cannot be read: "
            + "; ".join(faults[:_MAX_LISTED])
            + more
        )
    return LabeledCrops(crops, np.array(labels), np.array(groups), paths)


def _text(name: str) -> str:
    """macOS spells accents as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)
