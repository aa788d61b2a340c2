"""Ten times the job may take ten times the time and memory. A stream may take no more memory.

Each job runs in a process of its own, on one thread, so that its peak memory is its own.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

from bench.growth import JOBS, STREAMS, measure
from bench.pictures import first_frames

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")

PEER = "ten times the usual job"
# For the caches, which the larger job outgrows, and for the allocator's and decoder's own pools.
TIME_TARGET, SLACK = 0.85, 10e6


@pytest.fixture(scope="module")
def folder(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    for times in 1, 10:
        first_frames(folder / f"{times}.mp4", 22 * times)
        (folder / str(times)).mkdir()
        for number in range(40 * times):
            photograph = data_dir / "traffic" / "frames_kitti" / "000008.jpg"
            (folder / str(times) / f"{number}.jpg").symlink_to(photograph)
    return folder


@pytest.mark.parametrize("job", JOBS)
def test_growth(race, folder, job):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        usual, large = process.submit(measure, job, folder).result()
    note = f"peak memory {large.memory / 1e6:.0f} MB, and {usual.memory / 1e6:.0f} MB for a tenth"
    race(job, large.seconds, {PEER: 10 * usual.seconds}, {PEER: TIME_TARGET}, note=note)
    assert large.size == 10 * usual.size > 0
    assert large.memory <= usual.memory * (1 if job in STREAMS else 10) + SLACK
