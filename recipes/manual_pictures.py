"""Draws the manual's pictures into docs/images.

    python -m recipes.manual_pictures [NAME ...]

The photographs are public-domain and CC0 samples that scikit-image ships, and the road is drawn
here. Only `roc`, a plot of measurements, needs HUELEX_DATA, and `studio` needs Chromium.
`python -m bench` draws speed.png.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from typing import IO, cast

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import FloatRect, Page, sync_playwright
from skimage import data

import huelex
from huelex.cli._main import cli
from huelex.media.drawing import draw_detections
from huelex.plots.naming import plot_chart, plot_ellipsoids, plot_memberships
from huelex.plots.recognition import plot_roc
from huelex.recognition import SCNN, Detector, cross_validate
from recipes.data import data_path

FOLDER = Path(__file__).parents[1] / "docs" / "images"

Color = tuple[int, int, int]


def side_by_side(pictures: Sequence[NDArray[np.uint8]], width: int = 1080) -> Image.Image:
    row = Image.fromarray(np.hstack(pictures))
    return row.resize((width, round(width * row.height / row.width)), Image.Resampling.LANCZOS)


def rasterized(figure: Figure, width: int = 900) -> Image.Image:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=width / figure.get_figwidth())
    return Image.open(buffer).convert("RGB")


def named() -> Image.Image:
    lexicon, photo = huelex.load(), data.astronaut()
    names = [lexicon.render(lexicon.label(photo, context=context)) for context in (False, True)]
    return side_by_side([np.asarray(_with_regions(photo)), *names])


def overlay() -> Image.Image:
    lexicon, photo = huelex.load(), data.astronaut()
    labels = lexicon.label(photo)
    over = lexicon.render(labels, photo, opacity=0.6)
    return side_by_side([photo, over, lexicon.render(labels, photo, only="orange")])


def described() -> Image.Image:
    return _with_regions(data.astronaut()).resize((360, 360), Image.Resampling.LANCZOS)


def _with_regions(photo: NDArray[np.uint8]) -> Image.Image:
    boxes = [(20, 220, 360, 512), (285, 350, 505, 512)]
    picture = Image.fromarray(photo)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(22)
    for box, region in zip(boxes, huelex.load().describe(photo, boxes=boxes), strict=True):
        corner, term = (box[0] + 8, box[1] + 6), str(region.term)
        pen.rectangle(box, outline="white", width=3)
        pen.rectangle((*box[:2], corner[0] + font.getlength(term) + 8, box[1] + 34), "white")
        pen.text(corner, term, "black", font)
    return picture


def demo() -> Image.Image:
    with TemporaryDirectory() as folder:
        path = Path(folder, "demo.mp4")
        cli(["demo", "-o", str(path)], standalone_mode=False)
        (frame,) = islice(huelex.read_video(path), 1)
        return side_by_side([frame.rgb()])


def ellipsoids() -> Image.Image:
    return rasterized(plot_ellipsoids(huelex.load("screen")), 720)


def chart() -> Image.Image:
    return rasterized(plot_chart(huelex.load("extended")))


def memberships() -> Image.Image:
    return rasterized(plot_memberships(huelex.load(), data.coffee()), 1000)


def roc() -> Image.Image:
    files = [np.load(data_path("traffic", f"traffic_{n}.npz")) for n in ("objects", "clutter")]
    crops, labels, folds = (
        np.concatenate([file[key] for file in files]) for key in ("images", "label", "fold")
    )
    names = np.array(["clutter", "car", "sign"])[labels]
    return rasterized(plot_roc(cross_validate(SCNN(), crops, names, folds=folds)), 520)


def detection() -> Image.Image:
    road = draw_road()
    return Image.fromarray(draw_detections(road, Detector.load("road").detect(road)))


def draw_road() -> NDArray[np.uint8]:
    """A driver's view of two cars and a speed limit, drawn at twice its size and reduced."""
    width, height, horizon = 1920, 760, 340
    stops = [0, horizon, horizon + 1, height]
    ramp = [(95, 150, 220), (200, 220, 240), (120, 150, 90), (75, 120, 60)]
    column = np.stack([np.interp(range(height), stops, c) for c in np.transpose(ramp)], axis=-1)
    picture = Image.fromarray(column[:, None].repeat(width, axis=1).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    pen.polygon([(880, horizon), (1040, horizon), (2150, height), (-230, height)], (125, 125, 128))
    for side in (-1, 1):
        for near, far in ((1.0, 0.75), (0.55, 0.4), (0.28, 0.2), (0.13, 0.08)):
            dash = [
                (960 + side * (25 + 370 * t), horizon + t * (height - horizon)) for t in (near, far)
            ]
            pen.line(dash, (235, 235, 235), round(2 + 14 * near))
    pen.rectangle((1594, 260, 1606, 520), (110, 110, 115))
    pen.circle((1600, 220), 56, (240, 240, 240), (200, 30, 35), 15)
    pen.text((1600, 220), "50", "black", ImageFont.load_default(52), "mm", stroke_width=1)
    for paint, middle, ground, size in (
        ((35, 75, 185), 1290, 570, 250),
        ((200, 30, 40), 490, 660, 340),
    ):
        draw_car(pen, paint, middle, ground, size)
    return np.asarray(picture.reduce(2))


def draw_car(pen: ImageDraw.ImageDraw, paint: Color, middle: int, ground: int, size: int) -> None:
    """A car from behind. Its shapes are in hundredths of its width, from the middle of its base."""

    def points(*corners: tuple[int, int]) -> list[tuple[float, float]]:
        return [(middle + x * size / 100, ground - y * size / 100) for x, y in corners]

    def block(left: int, top: int, right: int, bottom: int, color: Color, radius: int = 2) -> None:
        pen.rounded_rectangle(points((left, top), (right, bottom)), radius * size / 100, color)

    red, green, blue = (channel * 3 // 4 for channel in paint)
    block(-52, 12, 52, -2, (45, 45, 48), 6)
    for left in (-47, 32):
        block(left, 22, left + 15, 0, (15, 15, 15))
    pen.polygon(points((-46, 50), (-33, 78), (33, 78), (46, 50)), paint)
    pen.polygon(points((-37, 54), (-29, 73), (29, 73), (37, 54)), (35, 45, 55))
    block(-50, 54, 50, 12, paint, 8)
    block(-50, 25, 50, 12, (red, green, blue), 4)
    for left in (-47, 29):
        block(left, 46, left + 18, 38, (130, 15, 20))
    block(-12, 36, 12, 29, (230, 230, 225), 1)


def studio() -> Image.Image:
    """The portrait, with its hair taught as a new term."""
    with TemporaryDirectory() as folder:
        Image.fromarray(data.astronaut()).save(path := Path(folder, "astronaut.png"))
        command = [sys.executable, "-m", "huelex", "studio", str(path), "--no-browser"]
        environment = os.environ | {"TMPDIR": folder}
        with (
            Popen(command, stdout=PIPE, text=True, env=environment) as server,
            sync_playwright() as p,
        ):
            try:
                browser = p.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1280, "height": 760})
                page.goto(cast(IO[str], server.stdout).readline())
                _teach_hair(page)
                return side_by_side([huelex.read_image(BytesIO(page.screenshot()))])
            finally:
                server.terminate()


def _teach_hair(page: Page) -> None:
    def drag(*pixels: tuple[int, int]) -> None:
        pane = cast(FloatRect, page.locator("#source-pane").bounding_box())
        for index, (x, y) in enumerate(pixels):
            page.mouse.move(
                pane["x"] + x * pane["width"] / 512, pane["y"] + y * pane["height"] / 512
            )
            if not index:
                page.mouse.down()
        page.mouse.up()

    page.wait_for_selector("[data-settled=true]")
    drag((190, 62), (210, 40), (245, 38), (268, 55))
    page.fill("#new-term", "blond")
    page.keyboard.press("Enter")
    page.click("[value=box]")
    drag((360, 505), (20, 225))
    page.click("[value=brush]")
    page.hover("#source-pane", position={"x": 60, "y": 230})
    page.wait_for_selector("[data-settled=true]")
    page.wait_for_selector("#notice:empty", state="attached")


PICTURES: dict[str, tuple[Callable[[], Image.Image], str]] = {
    "named": (named, "jpg"),
    "overlay": (overlay, "jpg"),
    "described": (described, "jpg"),
    "demo": (demo, "jpg"),
    "detection": (detection, "jpg"),
    "ellipsoids": (ellipsoids, "png"),
    "chart": (chart, "png"),
    "memberships": (memberships, "jpg"),
    "studio": (studio, "jpg"),
    "roc": (roc, "png"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PICTURES))
    names = parser.parse_args().names or list(PICTURES)
    if unknown := set(names) - set(PICTURES):
        parser.error(f"there is no picture called {', '.join(sorted(unknown))}")
    for name in names:
        draw, extension = PICTURES[name]
        path = FOLDER / f"{name}.{extension}"
        if extension == "png":
            draw().quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)
        else:
            draw().save(path, quality=85, subsampling=0, optimize=True)
        print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
