"""Measuring the light of a picture, a video or a camera."""

from huelex._typing import StrPath
from huelex.color import Box
from huelex.io import check_outputs
from huelex.jobs._options import RunOptions
from huelex.jobs._sources import Feed, as_source, files_of
from huelex.naming import Light


def measure_light(source: StrPath, output: StrPath, grey: Box | None, options: RunOptions) -> Light:
    """Save the light of the first frame: that of the box `grey`, or else an estimate."""
    found = as_source(source)
    check_outputs([output], [*files_of([found]), *options.inputs], options.overwrite)
    with Feed(found, options, "inline") as feed:
        frame = next(iter(feed), None)
        if frame is None:
            raise ValueError(f"{found.name} gave no frame")
        light = Light.estimate(frame) if grey is None else Light.from_grey(frame, grey)
    light.save(output, options.overwrite)
    return light
