"""Reading pictures and video, and the commands built on them."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numba
import numpy as np
import pytest
import simplejpeg
from PIL import Image, ImageCms

import huelex
from bench.name_table import CELLS, NameTable
from huelex.io import read_video
from huelex.io._code_points import Signal, signal_to_srgb
from huelex.io.image import _icc as icc
from huelex.io.image import read_image
from huelex.io.video import H264_OPTIONS
from huelex.jobs import RunOptions, label_media
from huelex.media import write_shares
from tests.lexicons import fresh

LEXICON = huelex.load()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("media")


@pytest.fixture(scope="module")
def photographs(data_dir):
    with (data_dir / "naming/ebay/index.csv").open() as file:
        return [data_dir / "naming/ebay" / row["image"] for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def clips(data_dir, folder):
    """The dash-cam clip, and its start as phones record it, at about their bit rate."""
    source = data_dir / "traffic/solidWhiteRight.mp4"
    made = {"540p": source}
    for name in ("1080p", "1080p portrait", "1080p HLG"):
        made[name] = folder / f"{name}.mp4"
        hdr = "HLG" in name
        with av.open(source) as original, av.open(made[name], "w") as container:
            x265 = {"preset": "ultrafast", "x265-params": "log-level=0"}
            options = x265 if hdr else {"preset": "superfast"}
            stream = container.add_stream("libx265" if hdr else "libx264", 25, options)
            context = stream.codec_context
            context.width, context.height, context.bit_rate = 1920, 1080, 12_000_000
            context.pix_fmt = "yuv420p10le" if hdr else "yuv420p"
            if "portrait" in name:
                stream.set_display_rotation(-90)
            if hdr:
                context.colorspace, context.color_primaries, context.color_trc = 9, 9, 18
            for frame in islice(original.decode(video=0), 30 if hdr else 50):
                frame.pict_type = 0
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return made


def pillow(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


def decoded(path, threads):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        container.streams.video[0].codec_context.thread_count = threads
        yield from container.decode(video=0)


@pytest.mark.parametrize("size", [(64, 64), (640, 480), (4000, 3000)], ids=str)
def test_read_jpeg(race, photographs, folder, size):
    path = folder / "untagged.jpg"
    with Image.open(photographs[0]) as picture:
        picture.resize(size).save(path, quality=90)
    pixels = race(
        f"read_image, untagged JPEG, {size[0]} x {size[1]}",
        lambda: read_image(path),
        {"Pillow": lambda: pillow(path)},
        {"Pillow": 0.91},
    )
    assert np.array_equal(pixels, pillow(path))


def test_read_jpeg_with_a_profile(race, photographs, folder):
    path, profile = folder / "p3.jpg", icc.matrix_profile(icc.DISPLAY_P3, None)
    with Image.open(photographs[0]) as picture:
        picture.resize((1920, 1080)).save(path, quality=90, icc_profile=profile)
    srgb = ImageCms.createProfile("sRGB")
    transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, "RGB", "RGB")

    def managed():
        with Image.open(path) as picture:
            picture.load()
            return np.asarray(transform.apply_in_place(picture))

    peer = "Pillow and ImageCms, with the transform ready"
    pixels = race("read_image, Display P3 JPEG, 1080p", lambda: read_image(path), {peer: managed})
    assert np.abs(pixels.astype(int) - managed()).max() <= 1  # Little CMS works in fixed point.


@pytest.mark.parametrize("name", ["540p", "1080p", "1080p portrait", "1080p HLG"])
def test_whole_clip(race, clips, name, threads):
    def ours():
        lexicon = fresh()
        for frame in read_video(clips[name], threads=threads):
            labels = lexicon.label(frame, threads=threads)
        return frame, labels

    table, hdr = NameTable(LEXICON, threads), "HLG" in name
    if hdr:  # The table takes in the tone mapping, which then costs the peer nothing.
        table.labels = LEXICON.label(signal_to_srgb(CELLS[None], Signal("hlg", "bt2020")))[0]

    def script():
        scaler = av.video.reformatter.VideoReformatter()
        for frame in decoded(clips[name], threads):
            if hdr:
                rgb = scaler.reformat(frame, format="rgb24", threads=threads).to_ndarray()
            else:
                rgb = cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)
            labels = table.label(rgb, np.empty(rgb.shape[:2], np.uint8))
            labels = cv2.rotate(labels, cv2.ROTATE_90_CLOCKWISE) if frame.rotation else labels
        return labels

    assert (script() == ours()[1]).mean() > 0.8
    peer = "PyAV, only decoding"
    frame, labels = race(
        f"read_video and label, {name} clip",
        ours,
        {
            f"PyAV, {'swscale' if hdr else 'OpenCV'} to RGB, then the table": script,
            peer: lambda: sum(1 for _ in decoded(clips[name], threads)),
        },
        {peer: 0.8},
        rounds=3,
    )
    assert (labels == LEXICON.label(frame.rgb())).mean() > 0.99


def test_label_command(race, clips, folder, threads):
    cells = np.stack(np.meshgrid(*[np.arange(4, 256, 8, np.uint8)] * 3, indexing="ij"), axis=-1)
    table = LEXICON.render(LEXICON.label(cells)).reshape(-1, 3)

    def script():
        with av.open(folder / "peer.mp4", "w") as container:
            stream = container.add_stream("libx264", 25, dict(H264_OPTIONS))
            context = stream.codec_context
            context.width, context.height = 1920, 1080
            context.thread_type, context.thread_count = "AUTO", threads
            for frame in decoded(clips["1080p"], threads):
                rgb = cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)
                planes = cv2.cvtColor(paint(rgb, table), cv2.COLOR_RGB2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
            container.mux(stream.encode(None))

    paint(np.zeros((2, 2, 3), np.uint8), table)
    output = folder / "named.mp4"
    options = RunOptions(overwrite=True, threads=threads)
    report = race(
        "huelex label --no-context --no-steady, 1080p clip to H.264",
        lambda: label_media(clips["1080p"], LEXICON, output, options=options),
        {"PyAV, OpenCV and a numba table, with the same encoder": script},
        rounds=3,
    )
    assert report.frames == sum(1 for _ in read_video(output)) == 50


@numba.njit(parallel=True)
def paint(rgb, table):
    painted = np.empty_like(rgb)
    for y in numba.prange(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            cell = (rgb[y, x, 0] >> 3) * 1024 + (rgb[y, x, 1] >> 3) * 32 + (rgb[y, x, 2] >> 3)
            for channel in range(3):
                painted[y, x, channel] = table[cell, channel]
    return painted


def test_shares_command(race, photographs, tmp_path, threads):
    (tmp_path / "photos").mkdir()
    files = [tmp_path / f"photos/{index:04}.jpg" for index in range(1000)]
    for file, photograph in zip(files, cycle(photographs)):
        file.write_bytes(photograph.read_bytes())

    def only_decoding(decode):
        def some(start):
            for file in files[start : start + 20]:
                decode(file)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(some, range(0, len(files), 20)))

    def load(file):
        with Image.open(file) as picture:
            picture.load()

    table = NameTable(LEXICON, 1)

    def shares(file):
        rgb = simplejpeg.decode_jpeg(file.read_bytes())
        labels = table.label(rgb, np.empty(rgb.shape[:2], np.uint8))
        counts = cv2.calcHist([labels], [0], None, [len(LEXICON)], [0, len(LEXICON)])
        return file, *(counts.ravel() / labels.size).round(6).tolist()

    def script():
        with ThreadPoolExecutor(threads) as pool, (tmp_path / "peer.csv").open("w") as out:
            parts = [files[start : start + 20] for start in range(0, len(files), 20)]
            for rows in pool.map(lambda part: list(map(shares, part)), parts):
                csv.writer(out).writerows(rows)

    theirs = shares(files[0])[1:]
    assert theirs == pytest.approx(list(LEXICON.shares(pillow(files[0])).values()), abs=0.1)
    output = tmp_path / "shares.csv"
    peer = "Pillow, only decoding to arrays"
    count = race(
        "huelex shares --no-context, 1,000 photographs",
        lambda: write_shares(tmp_path / "photos", LEXICON, output, overwrite=True, threads=threads),
        {
            "simplejpeg, the table and OpenCV's histogram": script,
            peer: lambda: only_decoding(pillow),
        },
        {peer: 0.85},
        context={"Pillow, only decoding, with no array": lambda: only_decoding(load)},
        rounds=3,
    )
    assert count == (1000, 0)
    with output.open() as file:
        *_, row = csv.DictReader(file)
    expected = LEXICON.shares(pillow(Path(row["file"])))
    assert {term: float(row[term]) for term in expected} == pytest.approx(expected, abs=1e-6)
