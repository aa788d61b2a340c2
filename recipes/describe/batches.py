"""What the network trains on: each source's crops, changed to stand for footage that it lacks."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from huelex import Lexicon
from recipes.describe import crops as change
from recipes.describe import surfaces
from recipes.describe.bank import BOTTOM, OTHER, SHADING_UNIT, TOP, Bank, load_bank, named_shares
from recipes.describe.crops import LUMA, Chosen, Crops, cut, jitter, uniform
from recipes.describe.sampling import BOX, SCENE_SIDE, SIDE, Floats, Integers
from recipes.naming_data import ACHROMATIC_TERMS

# Where a catalogue picture shows the garment, as a box in parts of the subject's own.
_GARMENT = {TOP: (0.08, 0.33, 0.92, 0.85), BOTTOM: (0.05, 0.22, 0.95, 0.8)}


def _paints(lexicon: Lexicon, rng: np.random.Generator) -> Floats:
    """Colours of each term, many of them muted, with more of black, grey and white."""
    colors = rng.random((200_000, 3))
    grey = (colors @ LUMA)[:, None]
    colors = grey + (colors - grey) * rng.random((len(colors), 1)) ** 0.7
    neutral = rng.uniform(0.03, 0.98, (50_000, 1)) + rng.normal(0, 0.008, (50_000, 3))
    paints = []
    for index, term in enumerate(lexicon.terms):
        pool, count = (neutral, 900) if term in ACHROMATIC_TERMS else (colors, 400)
        within = pool.clip(0, 1).astype(np.float32)
        paints.append(within[lexicon.label(within) == index][:count])
    inks = rng.uniform(0, 0.08, (600, 1)).repeat(3, axis=1).astype(np.float32)
    return np.concatenate([*paints, inks[:200], 1 - inks[200:]])


class Batches:
    """Draws random crops of the examples in `folds`, which lists some for each source."""

    def __init__(
        self, folds: Mapping[str, Collection[int]], lexicon: Lexicon, cache: Path, seed: int
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self._banks = {name: load_bank(name, lexicon, cache) for name in folds}
        self._backgrounds = load_bank("backgrounds", lexicon, cache)
        self._allowed = {
            name: np.isin(self._banks[name].folds, list(folds[name])) for name in folds
        }
        self._second: np.random.Generator | None = None
        self._paints = _paints(lexicon, self.rng)
        self._plain = named_shares(self._banks["myntra"], lexicon) > 0.35

    def draw_twice(self, counts: Mapping[str, int]) -> tuple[Crops, Crops]:
        """The same crops twice, but with other boxes and mirroring the second time."""
        self._second = None
        state = self.rng.bit_generator.state
        first = self.draw(counts)
        self._second = np.random.default_rng(self.rng.integers(2**32))
        self.rng.bit_generator.state = state
        return first, self.draw(counts)

    def _cut(self, bank: Bank, rows: Integers, boxes: Floats) -> Crops:
        return cut(bank, rows, jitter(self._second, boxes, 0.78, 1.25) if self._second else boxes)

    def draw(self, counts: Mapping[str, int]) -> Crops:
        """So many crops of each kind."""
        kinds: dict[str, Callable[[int], Crops]] = {
            "vcor": self._web_cars,
            "myntra": self._catalogue,
            "at_home": self._at_home,
            "street": self._street_cars,
            "worn": self._worn,
            "drawn": self._drawn,
            "painted_vcor": lambda count: self._painted("vcor", count),
            "painted_myntra": lambda count: self._painted("myntra", count),
            "ebay": self._ebay,
            "dashcam": lambda count: self._in_footage("dashcam", count),
            "dashcam_picked": lambda count: self._in_footage("dashcam_picked", count),
            "vehicles": lambda count: self._in_footage("vehicles", count),
            "people": lambda count: self._in_footage("people", count),
        }
        crops = change.join([kinds[kind](count) for kind, count in counts.items()])
        change.mirror(self._second or self.rng, crops)
        return crops

    def _some(self, count: int, share: float) -> Chosen:
        return self.rng.random(count) < share

    def _rows(self, source: str, count: int, weights: ArrayLike = 1) -> Integers:
        chances = self._allowed[source] * np.asarray(weights, np.float64)
        return self.rng.choice(len(chances), count, p=chances / chances.sum())

    def _film(self, crops: Crops, share: float, harshness: float) -> None:
        amounts = uniform(self.rng, 0.3 * harshness, harshness, len(crops))
        change.film(self.rng, crops, amounts * self._some(len(crops), share))

    def _isolate(self, crops: Crops, share: float) -> None:
        chosen, tight = self._some(len(crops), share), self._some(len(crops), 0.6)
        change.isolate(crops, chosen & tight)
        change.isolate(crops, chosen & ~tight, int(self.rng.integers(1, 5)))

    def _mask(self, crops: Crops, share: float) -> None:
        paint = np.isfinite(crops.color[:, 0]) & self._some(len(crops), 0.5)
        masks = np.where(paint[:, None, None], crops.surface > surfaces.UNKNOWN, crops.silhouette)
        change.use_masks(crops, self._some(len(crops), share), masks)

    def _web_cars(self, count: int) -> Crops:
        bank = self._banks["vcor"]
        rows = self._rows("vcor", count, np.where(np.isfinite(bank.colors[:, 0]), 0.6, 1))
        crops = self._cut(bank, rows, jitter(self.rng, bank.boxes[rows], 0.75, 1.15))
        crops.mixed[:] = 0
        self._mask(crops, 0.1)
        self._film(crops, 0.3, 0.4)
        return crops

    def _catalogue(self, count: int) -> Crops:
        bank, rows = self._banks["myntra"], self._rows("myntra", count)
        boxes = np.where(self._some(count, 0.65)[:, None], bank.subjects[rows], bank.boxes[rows])
        crops = self._cut(bank, rows, jitter(self.rng, boxes, 0.82, 1.2, 0.03))
        self._mask(crops, 0.08)
        pasted = self._some(count, 0.08)
        change.paste(self.rng, crops, pasted, self._backgrounds)
        self._film(crops, 0.08, 0.4)
        return crops

    def _at_home(self, count: int) -> Crops:
        """Catalogue products as an amateur would photograph them.

        Only those that look like their word, so that the correction has just the light to undo.
        """
        bank = self._banks["myntra"]
        rows = self._rows("myntra", count, self._plain * np.where(bank.articles == OTHER, 1, 0.4))
        crops = self._cut(bank, rows, jitter(self.rng, bank.subjects[rows], 0.8, 1.25))
        change.use_masks(crops, self._some(count, 0.4), crops.silhouette)
        change.repaint(self.rng, crops, self._some(count, 0.3), self._paints, 0.1)
        change.take_home(self.rng, crops, self._paints)
        return crops

    def _painted(self, source: str, count: int) -> Crops:
        """Mostly striped and two-tone objects, whose every colour is known."""
        bank = self._banks[source]
        rows = self._rows(source, count, np.isfinite(bank.colors[:, 0]))
        crops = self._cut(bank, rows, jitter(self.rng, bank.subjects[rows], 0.6, 1.2))
        self._mask(crops, 0.15)
        change.repaint(self.rng, crops, np.ones(count, np.bool_), self._paints, 0.65)
        change.paste(self.rng, crops, self._some(count, 0.3), self._backgrounds)
        self._film(crops, 0.25, 0.6)
        return crops

    def _street_cars(self, count: int) -> Crops:
        """Web cars, often only a part of one, as a street camera would see them."""
        bank = self._banks["vcor"]
        common = np.isin(bank.labels, (0, 3, 9))  # black, grey and white
        rows = self._rows("vcor", count, np.where(common, 2.5, 1))
        crops = self._cut(bank, rows, jitter(self.rng, bank.boxes[rows], 0.65, 1.1, 0.08))
        crops.mixed[:] = 0
        change.repaint(self.rng, crops, self._some(count, 0.5), self._paints, 0.2)
        self._add_lamps(crops)
        change.paste(self.rng, crops, self._some(count, 0.7), self._backgrounds)
        self._film(crops, 0.9, 1)
        self._isolate(crops, 0.5)
        return crops

    def _add_lamps(self, crops: Crops) -> None:
        """A pair of glowing brake lights or headlamps on some."""
        rows = np.flatnonzero(self._some(len(crops), 0.35))
        shape = len(rows), 1, 1
        y, x = np.arange(SIDE, dtype=np.float32)[:, None], np.arange(SIDE, dtype=np.float32)
        x = np.abs(x - uniform(self.rng, 13, 18, *shape)) - uniform(self.rng, 5, 11, *shape)
        x = x / uniform(self.rng, 1, 3.2, *shape)
        y = (y - uniform(self.rng, 11, 20, *shape)) / uniform(self.rng, 0.8, 2.2, *shape)
        glow = np.exp(-x * x) * np.exp(-y * y)
        lamps = np.array([(1.3, 0.15, 0.12), (0.7, 0.06, 0.08), (1.5, 0.5, 0.2), (1.3, 1.25, 1.1)])
        lamp = lamps.astype(np.float32)[self.rng.integers(0, len(lamps), len(rows)), :, None, None]
        crops.rgb[rows] += glow[:, None] * (lamp - crops.rgb[rows])
        crops.surface[rows] *= glow < 0.4

    def _worn(self, count: int) -> Crops:
        """The upper or lower body of catalogue models, in small and dim footage."""
        bank = self._banks["myntra"]
        rows = self._rows("myntra", count, (bank.articles == TOP) + 6.0 * (bank.articles == BOTTOM))
        parts = np.where((bank.articles[rows] == TOP)[:, None], _GARMENT[TOP], _GARMENT[BOTTOM])
        subjects = bank.subjects[rows]
        size = np.tile(subjects[:, 2:] - subjects[:, :2], 2)
        boxes = (np.tile(subjects[:, :2], 2) + parts * size).astype(np.float32)
        crops = self._cut(bank, rows, jitter(self.rng, boxes, 0.6, 1.5, 0.1))
        change.repaint(self.rng, crops, self._some(count, 0.6), self._paints, 0.25)
        change.paste(self.rng, crops, np.ones(count, np.bool_), self._backgrounds)
        self._film(crops, 0.9, 1)
        self._isolate(crops, 0.5)
        return crops

    def _drawn(self, count: int) -> Crops:
        """Plain and striped shapes in even light, whose colour needs no correction."""
        rng, shape = self.rng, (count, 1, 1)
        axis = np.linspace(-4 / 3, 4 / 3, SIDE, dtype=np.float32)
        x, y = (
            axis + uniform(rng, -0.08, 0.08, *shape),
            axis[:, None] + uniform(rng, -0.08, 0.08, *shape),
        )
        x2, y2 = ((v / uniform(rng, 0.75, 1.3, *shape)) ** 2 for v in (x, y))
        figure = np.where(self._some(count, 0.3)[:, None, None], x2 + y2, np.maximum(x2, y2)) < 1
        figure |= self._some(count, 0.25)[:, None, None]
        slopes = uniform(rng, -0.15, 0.15, 2, *shape) * self._some(count, 0.5)[:, None, None]
        shading = figure * (1 + slopes[0] * x + slopes[1] * y)
        ground = self._paints[rng.integers(0, len(self._paints), count)]
        ground[self._some(count, 0.2)] = 1
        windows = (np.abs(x) < uniform(rng, 0.3, 0.75, *shape)) & self._some(count, 0.25)[
            :, None, None
        ]
        windows = windows & (np.abs(y + 0.5) < uniform(rng, 0.1, 0.3, *shape)) & figure
        inside = np.zeros_like(figure)
        inside[:, BOX, BOX] = True
        crops = Crops(
            rgb=ground[..., None, None] * ~figure[:, None]
            + windows[:, None] * uniform(rng, 0.08, 0.2, count, 3, 1, 1),
            inside=inside,
            scene=ground[..., None].repeat(SCENE_SIDE**2, axis=2),
            shading=(SHADING_UNIT * shading * ~windows).astype(np.uint8),
            surface=(surfaces.ON * (figure & ~windows)).astype(np.uint8),
            silhouette=figure,
            color=np.zeros((count, 3), np.float32),
            terms=np.zeros((count, 11), np.bool_),
            label=np.zeros(count, np.int64),
            painted=np.ones(count, np.bool_),
            mixed=np.zeros(count, np.float32),
            footage=np.zeros(count, np.bool_),
            snapshot=np.zeros(count, np.bool_),
        )
        self._mask(crops, 0.2)
        change.repaint(rng, crops, crops.painted.copy(), self._paints, 0.6)
        noise = rng.standard_normal((3, SIDE, SIDE), np.float32)
        crops.rgb += noise * uniform(rng, -0.02, 0.03, count, 1, 1, 1).clip(0)
        np.clip(crops.rgb, 0, 1, out=crops.rgb)
        self._isolate(crops, 0.5)
        return crops

    def _ebay(self, count: int) -> Crops:
        bank, rows = self._banks["ebay"], self._rows("ebay", count)
        masked = self._some(count, 0.45)
        boxes = jitter(self.rng, bank.boxes[rows], 0.8, 1.25)
        tight = jitter(self.rng, bank.boxes[rows], 0.8, 1.02)
        crops = self._cut(bank, rows, np.where(masked[:, None], tight, boxes))
        change.use_masks(crops, masked, crops.silhouette)
        change.repaint(self.rng, crops, self._some(count, 0.5), self._paints, 0.15)
        self._film(crops, 0.4, 0.4)
        crops.snapshot[:] = True
        return crops

    def _in_footage(self, source: str, count: int) -> Crops:
        bank, rows = self._banks[source], self._rows(source, count)
        crops = self._cut(bank, rows, jitter(self.rng, bank.boxes[rows], 0.78, 1.25, 0.06))
        # Most of these cameras see green or blue; others are as likely to see the opposite.
        mean = crops.scene.mean(axis=2) + 0.02
        undo = ((mean @ LUMA)[:, None] / mean) ** uniform(self.rng, -0.5, 1.2, count, 1).clip(0)
        undo = undo.clip(0.8, 1.25) * uniform(self.rng, 0.85, 1.4, count, 1).clip(1)
        crops.rgb *= undo[..., None, None]
        crops.scene *= undo[..., None]
        self._film(crops, 0.6, 0.7)
        self._isolate(crops, 0.35)
        crops.footage[:] = True
        crops.mixed[:] = np.nan if source == "people" else 0
        return crops
