import numpy as np
import pytest

from huelex.io import find_pictures, read_video, walk
from tests.io.samples import INPUTS
from tests.io.videos import write_video


def test_find_pictures_goes_by_extension_or_content(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "up").symlink_to(tmp_path)
    for name in ("B.JPG", "a.png", "no_extension", "sub/c.webp", "._a.png"):
        (tmp_path / name).write_bytes((INPUTS / "plain.png").read_bytes())
    (tmp_path / "notes.txt").write_text("BMW, red, a picture of the car")
    (tmp_path / "clip.mp4").write_bytes((INPUTS / "bt601_full.mp4").read_bytes())
    found = [path.relative_to(tmp_path).as_posix() for path in find_pictures(tmp_path)]
    assert found == ["B.JPG", "a.png", "no_extension", "sub/c.webp"]
    with pytest.raises(FileNotFoundError):
        find_pictures(tmp_path / "missing")


def test_whatever_opens_by_name_is_found(tmp_path, rng):
    jpeg = {"pixel_format": "yuvj420p", "full_range": True, "matrix": "bt601"}
    kinds = [
        *((name, "libx264", {}) for name in ("nut", "h264", "mpegts", "flv", "3gp", "matroska")),
        *(("ivf", "libvpx", {}), ("vob", "mpeg2video", {}), ("mpeg2video", "mpeg2video", {})),
        *(("asf", "wmv2", {}), ("yuv4mpegpipe", "rawvideo", {}), ("rm", "rv20", {})),
        *(("mjpeg", "mjpeg", jpeg), ("mpjpeg", "mjpeg", jpeg)),
    ]
    videos = [
        write_video(tmp_path / f"{name}.unusual", 25, codec=codec, format=name, **options)
        for name, codec, options in kinds
    ]
    assert [sum(1 for _ in read_video(video)) for video in videos] == [25] * len(kinds)
    (picture := tmp_path / "picture.mp4").write_bytes((INPUTS / "plain.png").read_bytes())
    (tmp_path / "labels.txt").write_text("0 0.5 0.5 0.1 0.1")
    (tmp_path / "noise.bin").write_bytes(rng.bytes(50_000))
    np.save(tmp_path / "labels.npy", np.zeros((90, 90), np.uint8))
    assert list(walk(tmp_path, videos=True)) == sorted(map(str, [*videos, picture]))
    assert find_pictures(tmp_path) == [picture]
