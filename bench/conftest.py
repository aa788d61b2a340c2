"""The `race` fixture, which times huelex beside its peers in one run."""

import compileall
import itertools
import math
import os
import statistics
import time
from pathlib import Path

import cv2
import numba
import pytest

import huelex
from huelex import _core
from tests.conftest import data_dir  # noqa: F401

SECONDS = float(os.environ.get("HUELEX_BENCH_SECONDS", "0.25"))
QUICK_SECONDS = 0.04


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="short timings, and no C++ build")


def pytest_sessionstart():
    """Commands start from bytecode, as the peers' do and as after `pip install`."""
    compileall.compile_dir(huelex.__path__[0], quiet=2)


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [item for item in items if item.originalname != "test_cpp"]


@pytest.fixture(params=[1, 2], ids=lambda count: f"{count}threads")
def threads(request):
    """The thread count, already set for OpenCV and numba."""
    cv2.setNumThreads(request.param)
    numba.set_num_threads(request.param)
    return request.param


def rotating(function, inputs):
    """A call without arguments that takes the next input each time, so caches are not flattered."""
    inputs = itertools.cycle(inputs)
    return lambda: function(next(inputs))


def _plan(function, rounds, seconds):
    """Warms `function` up, and returns how many rounds of how many calls fill the time."""
    if rounds:
        return rounds, 1
    time.sleep(0.02)  # the last contender's threads may still be spinning
    function()
    calls, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds / 3:
        function()
        calls += 1
    iterations = max(1, round(0.004 * calls / spent))
    return max(3, round(seconds * calls / spent / iterations)), iterations


def _median_seconds(function, rounds, seconds):
    rounds, iterations = _plan(function, rounds, seconds)
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for _ in range(iterations):
            function()
        times.append((time.perf_counter() - start) / iterations)
    return statistics.median(times)


@pytest.fixture
def race(benchmark, request):
    """race(job, ours, peers, targets=None, context=None, note=None, rounds=None) -> our result.

    `ours` and the values of `peers` and `context` are calls without arguments, or seconds measured
    some other way. `targets` gives, for some peers, the least ratio of their time to ours; any
    other peer should be at least matched. `context` is shown but is no rival: a limit such as
    streaming the bytes, or a different job. `rounds` sets the number of calls for slow jobs, with
    no warm-up. The caller asserts that the result is right.
    """

    def run(job, ours, peers, targets=None, context=None, note=None, rounds=None):
        quick = request.config.getoption("quick")
        budget = QUICK_SECONDS if quick else SECONDS
        rounds = rounds and (math.ceil(rounds / 3) if quick else rounds)

        def seconds(contender):
            return _median_seconds(contender, rounds, budget) if callable(contender) else contender

        if callable(ours):
            count, iterations = _plan(ours, rounds, budget)
            result = benchmark.pedantic(ours, rounds=count, iterations=iterations)
            ours = benchmark.stats.stats.median
        else:
            result = benchmark.pedantic(lambda: None)
        parameters = getattr(request.node, "callspec", None)
        benchmark.extra_info.update(
            area=Path(request.node.path).stem.removeprefix("bench_"),
            job=job,
            isa=_core.isa(),
            threads=parameters.params.get("threads") if parameters else None,
            ours=ours,
            peers={name: seconds(peer) for name, peer in peers.items()},
            targets=targets or {},
            context={name: seconds(other) for name, other in (context or {}).items()},
            note=note,
            quick=quick,
        )
        request.config.stash.setdefault(_RESULTS, []).append(benchmark.extra_info)
        return result

    return run


_RESULTS = pytest.StashKey[list]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A row is reported only if its test then finds the answer right."""
    result = yield
    if "benchmark" in item.funcargs:
        item.funcargs["benchmark"].extra_info["checked"] = True
    return result


def pytest_terminal_summary(terminalreporter, config):
    for row in config.stash.get(_RESULTS, []):
        others = ", ".join(
            f"{name} {seconds / row['ours']:.2f}x"
            + (f" (target {row['targets'][name]})" if name in row["targets"] else "")
            for name, seconds in (row["peers"] | row["context"]).items()
        )
        threads = f" [{row['threads']}]" if row["threads"] else ""
        terminalreporter.write_line(
            f"{row['job']}{threads} {row['isa']}: {row['ours'] * 1e3:.4g} ms; {others}"
        )
