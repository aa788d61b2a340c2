"""Small data sets on disk. Every picture is 200 x 100."""

import warnings

from PIL import Image

from huelex.media.annotations import DatasetWarning, read_scenes


def write(folder, files):
    """`files` maps each path to its text, or to None for a picture."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def objects(*sources, **options):
    """The labels and boxes of each picture, by its name."""
    return {
        scene.image.name: list(zip(scene.labels, scene.boxes.round(2).tolist(), strict=True))
        for scene in read_scenes(*sources, **options)
    }


def with_warning(*sources, **options):
    """What `objects` gives, and the text of the one warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = objects(*sources, **options)
    [warning] = caught
    assert warning.category is DatasetWarning
    return found, str(warning.message)
