"""The colour of boxes and masks in picture files, as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.color import Box, Frame
from huelex.io import Cell, Format
from huelex.io.image import read_mask
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._region_table import DECIMALS, TakeCells, write_region_table
from huelex.jobs._sources import Feed
from huelex.naming import Lexicon, Light, Region


def write_descriptions(
    pictures: Sequence[StrPath],
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    boxes: Sequence[Box] = (),
    masks: Sequence[StrPath] = (),
    table: StrPath | None = None,
    terms: Sequence[str] | None = None,
    light: Light | None = None,
    format: Format | None = None,
    options: RunOptions = DEFAULTS,
) -> None:
    """Write a row for each region, to a .csv or .jsonl file or to standard output.

    Parameters
    ----------
    pictures : paths
        Pictures, and folders of them.
    boxes, masks
        Regions of every picture. With no region at all, each one's main subject is described.
    table : path, optional
        A CSV of boxes. If it has a `file` column, each box belongs to that picture, which is
        looked for in `pictures`, or beside the table if there are none.
    terms : names, optional
        Choose among only these.
    light : Light, optional
        A known light, which is undone first.
    """
    if terms is not None:
        lexicon = lexicon.keep(*terms)
    write_region_table(
        _Describer(lexicon, light),
        pictures,
        output,
        boxes=boxes,
        masks=masks,
        table=table,
        format=format,
        options=options,
    )


@dataclass
class _Describer:
    lexicon: Lexicon
    light: Light | None

    def columns(self) -> list[str]:
        return ["term", "confidence", "runner_up", *self.lexicon.terms, "color", "palette"]

    def boxes(self, feed: Feed, frame: Frame, boxes: NDArray[Any]) -> list[list[Cell]]:
        found = self.lexicon.describe(frame, boxes, light=self.light, threads=feed.threads)
        return [_cells(region) for region in found]

    def area(self, feed: Feed, frame: Frame, mask: Path | None, take: TakeCells) -> None:
        masks = [_mask(mask, feed.source.name, frame)] if mask else None
        [region] = self.lexicon.describe(frame, masks=masks, light=self.light, threads=feed.threads)
        take(_cells(region))

    def finish(self, threads: int | None) -> None:
        pass

    def refusal(self, video: str) -> str:
        return f"{video} moves: give it alone, with its boxes in --boxes FILE"


def _mask(file: Path, picture: str, frame: Frame) -> NDArray[np.bool_]:
    mask = read_mask(file)
    if mask.shape != frame.shape:
        raise ValueError(
            f"{file} is {mask.shape[1]} x {mask.shape[0]} pixels, "
            f"but {picture} is {frame.shape[1]} x {frame.shape[0]}"
        )
    return mask


def _cells(region: Region) -> list[Cell]:
    verdict: list[Cell] = [region.term, round(region.confidence, DECIMALS), region.runner_up]
    shares = [round(share, DECIMALS) for share in region.shares.values()]
    color = "#" + bytes(region.color).hex() if region.color else None
    palette = "; ".join(f"{term} {share:.2f}" for term, share in region.palette) or None
    return [*verdict, *shares, color, palette]
