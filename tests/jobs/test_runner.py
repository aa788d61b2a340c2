import os
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from huelex import _core
from huelex.jobs import RunOptions
from huelex.jobs._runner import Job, run_sources
from huelex.jobs._sources import Source, find_sources
from tests.io.samples import INPUTS

FILES = [INPUTS / name for name in ("plain.png", "variable_rate.mkv", "animated.gif")]


class CountFrames(Job):
    def results(self, feed):
        yield feed.source.name, sum(1 for _ in feed)


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_the_order_of_their_sources(threads):
    results = run_sources(CountFrames(), find_sources(FILES) * 20, RunOptions(threads=threads))
    assert list(results) == list(zip(map(str, FILES), [1, 6, 3], strict=True)) * 20


def test_any_job_runs_in_another_process():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        results = run_sources(CountFrames(), find_sources(FILES), RunOptions(executor=pool))
        assert [count for _, count in results] == [1, 6, 3]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_bad_source_ends_the_run_with_its_own_error(threads):
    sources = [*find_sources(FILES[0]), Source("gone.png", "gone.png")]
    with pytest.raises(FileNotFoundError):
        list(run_sources(CountFrames(), sources, RunOptions(threads=threads)))


def test_without_openmp_files_are_shared_among_all_cores(monkeypatch):
    monkeypatch.setattr(_core, "has_openmp", lambda: False)
    monkeypatch.setattr(_core, "default_threads", lambda: 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    all_at_work = threading.Barrier(3, timeout=30)

    class Meet(Job):
        def results(self, feed):
            all_at_work.wait()
            yield threading.get_ident()

    assert len(set(run_sources(Meet(), find_sources(FILES[0]) * 96, RunOptions()))) == 3
