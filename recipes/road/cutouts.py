"""Objects to paste, as float RGBA: close cars and people, and decoys with the same outlines."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from huelex import read_image
from huelex.nn import Floats
from huelex.recognition.detection import Scene
from huelex.recognition.detection._geometry import extents, iou
from recipes.data import data_path, read_rows
from recipes.describe.surfaces import catalogue_silhouette

_TOPS = ("Tshirts", "Shirts", "Tops", "Kurtas", "Sweaters", "Sweatshirts", "Jackets", "Tunics")
_LEGS = ("Jeans", "Trousers", "Track Pants", "Shorts", "Capris", "Leggings")
_THINGS = ("Casual Shoes", "Handbags", "Watches", "Wallets", "Sunglasses", "Belts", "Backpacks")
_LARGE = 56  # pixels high, for a frame's object to be worth pasting


class Cutouts:
    """Draws from web cars, catalogue pictures and the large objects of `frames`."""

    def __init__(self, frames: Sequence[Scene], rng: np.random.Generator) -> None:
        rows = read_rows("objects", "objects.csv")
        self._rng = rng
        self._cars = [data_path(row["file"]) for row in rows if row["source"] == "vcor"]
        tops, legs, self._things = (
            [x for row in rows if row["note"] in kinds if (x := _item(row["file"])) is not None]
            for kinds in (_TOPS, _LEGS, _THINGS)
        )
        self._tops = [x for x in tops if _has_head(x)]
        self._legs = [x for x in legs if x.shape[0] > 1.9 * x.shape[1]]
        ebay = read_rows("naming", "ebay", "index.csv")
        self._masked = [row for row in ebay if row["category"] in ("pottery", "shoes")]
        self._large = {label: _whole_objects(frames, label) for label in ("car", "person")}

    def web_car(self) -> Floats:
        """The source had stretched each to a square."""
        picture = read_image(self._cars[self._rng.integers(len(self._cars))])
        size = 192, round(192 / self._rng.uniform(1.1, 2.1))
        return _rounded(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))

    def _masked_product(self) -> Floats:
        row = self._masked[self._rng.integers(len(self._masked))]
        picture, mask = (read_image(data_path("naming", "ebay", row[k])) for k in ("image", "mask"))
        return trimmed(np.dstack([picture[..., :3], mask[..., 0] > 127]).astype(np.float32))

    def from_frame(self, label: str) -> Floats:
        """An object that is lit well enough to be known without its surroundings."""
        while True:
            path, box = self._large[label][self._rng.integers(len(self._large[label]))]
            cut = read_image(path)[box[1] : box[3], box[0] : box[2]]
            if cut.mean() > 45 and cut.std() > 25:
                return _rounded(cut)

    def torso(self) -> Floats:
        """A model, from the head to the hips, in less than studio light. Some show only hair."""
        top = self._dimmed(self._tops)
        if self._rng.random() < 0.4:
            head = top[: self._rng.integers(15, 23), :, :3]
            head[:] = 0.1 * head + self._rng.uniform(0, 1) ** 2 * np.array([120, 90, 60])
        return top

    def bust(self) -> Floats:
        """The same, cut off anywhere below the chest."""
        top = self.torso()
        return top[: round(len(top) * self._rng.uniform(0.5, 1))]

    def person(self) -> Floats:
        """One model's torso on another's legs, with a stride."""
        top, legs = self.torso(), self._dimmed(self._legs)
        height, width = top.shape[:2]
        hips = np.flatnonzero(top[-3, :, 3] > 0.5)
        across, down = self._rng.uniform((1.05, 0.75), (1.4, 1))
        size = round(len(hips) * across) + 1, round(height * down)
        legs = np.asarray(cv2.resize(legs[len(legs) // 6 :], size), np.float32)
        whole = np.zeros((height + size[1] - 3, 3 * width, 4), np.float32)
        half, spread = size[0] // 2, self._rng.uniform(0, 0.25)
        for y, row in enumerate(legs, height - 3):
            left = width + (hips[0] + hips[-1]) // 2 - half
            shift = min(round(spread * (y - height + 3)), width // 4)
            whole[y, left - shift : left - shift + half] = row[:half]
            whole[y, left + half + shift : left + size[0] + shift] = row[half:]
        whole[: height - 1, width : 2 * width] = top[:-1]
        return trimmed(whole)

    def decoy(self, background: Floats) -> Floats:
        """A product, or a patch of empty background, so that pasting itself gives nothing away."""
        if (draw := self._rng.random()) < 0.35:
            return self._dimmed(self._things)
        if draw < 0.65:
            return self._masked_product()
        height, width = self._rng.integers(30, min(background.shape[:2]) // 2 + 31, 2)
        y, x = self._rng.integers(np.array(background.shape[:2]) - (height, width))
        return _rounded(background[y : y + height, x : x + width])

    def _dimmed(self, items: Sequence[Floats]) -> Floats:
        item = items[int(self._rng.integers(len(items)))].copy()
        left, right = self._rng.uniform(0.4, 1, 2)
        across = np.linspace(left, right, item.shape[1])[:, None]
        gray = item[..., :3].mean(axis=2, keepdims=True)
        item[..., :3] = (gray + (item[..., :3] - gray) * self._rng.uniform(0.5, 1)) * across
        return item


def outline_box(cutout: Floats, opacity: float) -> tuple[int, int, int, int]:
    """Of all that is more opaque than this."""
    x, y, width, height = cv2.boundingRect((cutout[..., 3] > opacity).astype(np.uint8))
    return x, y, x + width, y + height


def trimmed(cutout: Floats, opacity: float = 0.4) -> Floats:
    x0, y0, x1, y1 = outline_box(cutout, opacity)
    return cutout[y0:y1, x0:x1]


def _item(file: str) -> Floats | None:
    """A catalogue picture without its backdrop, unless that cannot be told from the item."""
    picture = read_image(data_path(file))
    solid = catalogue_silhouette(picture, white=False)
    if not 0.15 < solid.mean() < 0.65:
        return None
    return trimmed(np.dstack([picture, solid]).astype(np.float32))


def _has_head(item: Floats) -> bool:
    widths = item[..., 3].sum(axis=1)
    narrow_top = widths[:12].max() < 0.5 * widths.max()
    return bool(len(item) > 70 and narrow_top and widths[25:-2].min() > 0.45 * widths.max())


def _rounded(picture: np.ndarray) -> Floats:
    """The picture, fading out towards its corners."""
    y, x = np.ogrid[-1 : 1 : picture.shape[0] * 1j, -1 : 1 : picture.shape[1] * 1j]
    alpha = np.clip((1.2 - np.abs(x) ** 3.5 - np.abs(y) ** 3.5) * 3, 0, 1)
    return np.dstack([picture, alpha]).astype(np.float32)


def _whole_objects(frames: Sequence[Scene], label: str) -> list[tuple[Path, list[int]]]:
    """Large objects that overlap no other by much, and are not cut by the frame's edge."""
    found = []
    for scene in frames:
        boxes = scene.boxes
        alone = (iou(boxes, boxes) > 0.1).sum(axis=1) == 1
        large = (extents(boxes) >= (12, _LARGE)).all(axis=1)
        inside = (boxes[:, :2] > 2).all(axis=1) & (boxes[:, 2] < 637)
        chosen = alone & large & inside & (np.array(scene.labels, str) == label)
        found += [(Path(str(scene.image)), box) for box in boxes[chosen].astype(int).tolist()]
    return found
