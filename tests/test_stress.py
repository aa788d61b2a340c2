"""Threads, processes, other libraries, huge inputs, long runs and short memory."""

import importlib.util
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest

import huelex
from tests.lexicons import fresh

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PRELUDE = """
import numpy as np
image = np.random.default_rng(0).integers(0, 256, (1100, 2000, 3), np.uint8)
def total(threads=2):
    import huelex
    return int(huelex.load().label(image, threads=threads).sum())
def status(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line) << 10
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new interpreter and returns the words that it prints. A hang fails."""

    def run(code, first=""):
        script = tmp_path / "script.py"
        script.write_text(first + PRELUDE + dedent(code))
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.fixture(scope="module")
def total():
    names = {}
    exec(PRELUDE, names)
    return str(names["total"](1))


def test_eight_threads_share_a_lexicon_from_its_first_call(rng):
    image = rng.integers(0, 256, (1100, 2000, 3), np.uint8)
    frame = huelex.Frame.from_nv12(image.reshape(-1, 2000)[:1650])

    def answers(lexicon):
        labels = lexicon.label(image), lexicon.label(frame), lexicon.label(image, context=True)
        return [a.tobytes() for a in labels], lexicon.shares(image), lexicon.describe(frame)

    expected, shared, start = answers(fresh()), fresh(), threading.Barrier(8)
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: (start.wait(), answers(shared))[1], range(8))
        assert all(result == expected for result in results)


def test_importing_loads_only_numpy_and_the_core(run):
    code = """
    import sys, huelex
    huelex.load().name("#c81e28")
    loaded = {name.partition(".")[0] for name in sys.modules}
    print(*sorted(loaded & {"PIL", "av", "click", "cv2", "matplotlib", "numba", "numpy", "scipy"}))
    """
    assert run(code) == ["numpy"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_started_after_use(run, total, method):
    code = f"""
    import multiprocessing
    if __name__ == "__main__":
        print(total())
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            print(*pool.map(total, [2, 2]))
        print(total())
    """
    assert run(code) == [total] * 4


OTHERS = {
    "torch": "import torch; torch.ones(1 << 20).exp().sum()",
    "sklearn": "import numpy, sklearn.cluster as c; c.KMeans(2).fit(numpy.eye(600))",
    "cv2": "import numpy, cv2; cv2.blur(numpy.ones((900, 900)), (5, 5))",
}


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_other_threaded_libraries(run, total, other, ours_first):
    if not importlib.util.find_spec(other):
        pytest.skip(f"needs {other}")
    imports = ["import huelex\n", OTHERS[other] + "\n"]
    code = f"""
    import os, sys
    if os.fork() == 0:
        print(total(), flush=True)
        os._exit(0)
    os.wait()
    print(total())
    {OTHERS[other]}
    print(total())
    """
    assert run(code, "".join(imports if ours_first else imports[::-1])) == [total] * 3


def test_a_data_loader(run, total):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs torch")
    code = """
    from torch.utils.data import DataLoader
    if __name__ == "__main__":
        print(total())
        print(*DataLoader([2, None, 1], batch_size=None, collate_fn=total, num_workers=2))
    """
    assert run(code) == [total] * 4


def test_more_than_2_to_the_31_bytes():
    lexicon = fresh()
    image = np.zeros((27_000, 27_000, 3), np.uint8)  # untouched pages take no memory
    assert image.nbytes > 2**31
    image[-1, -5:] = 205, 25, 35
    labels = lexicon.label(image)
    assert labels[-1, -6:].tolist() == [lexicon.index("black")] + [lexicon.index("red")] * 5
    assert np.count_nonzero(labels != lexicon.index("black")) == 5
    assert lexicon.shares(image)["red"] == 5 / labels.size
    assert lexicon.describe(image, [(26_995, 26_999, 27_000, 27_000)])[0].term == "red"


@linux
def test_memory_is_flat_over_100_000_frames(run):
    code = """
    import huelex
    photo, stream = huelex.load(), huelex.Stream()
    planes = image.reshape(-1)[: 200 * 72 * 64].reshape(200, 72, 64) // 4 + 96
    for k in range(100_000):
        frame = huelex.Frame.from_nv12(planes[k % 200])
        if k % 2000 == 0:
            lexicon = photo.adapt(frame)
        lexicon.label(frame)
        stream.label(frame)
        if k % 20_000 == 19_999:
            print(status("VmRSS"), lexicon.table_bytes)
    """
    resident, tables = np.array(run(code), int).reshape(-1, 2).T
    assert tables.all()
    assert resident[-1] - resident[0] < 3e6


@linux
def test_short_memory_is_a_memory_error_or_no_error(run, total):
    code = """
    import resource, huelex
    lexicon = huelex.load()
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (6 << 20), -1))
    print(total(), lexicon.table_bytes)  # with room for the cells, but no table or thread
    for job in lexicon.memberships, huelex.rgb_to_lab, huelex.Stream(lexicon).label:
        try:
            job(image)
        except MemoryError:
            print("MemoryError")
    """
    assert run(code) == [total, str(2 * (64**3 + 16**3))] + ["MemoryError"] * 3


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_an_endless_job_while_other_threads_run(run, threads):
    code = f"""
    import signal, threading, huelex
    endless = np.broadcast_to(np.float32([0.5, 0.2, 0.1]), (10**6, 10**6, 3))
    lexicon = huelex.load()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()  # needs the GIL
        lexicon.shares(endless, threads={threads})
    except KeyboardInterrupt:
        print(lexicon.name("#f00"))
    """
    assert run(code) == ["red"]


@pytest.mark.parametrize("call", ["label(image)", "describe(image)", "memberships(image[:99])"])
def test_a_daemon_thread_inside_a_call_at_exit(run, call):
    code = f"""
        import threading, huelex
        lexicon, busy = huelex.load(), threading.Event()
        def work():
            while True:
                lexicon.{call}
                busy.set()
        threading.Thread(target=work, daemon=True).start()
        busy.wait()
        print("done")
    """
    assert run(code) == ["done"]


OLD_LIBGOMP = """
int teams;
int omp_get_num_procs() { return 2; }
int omp_get_max_threads() { return 2; }
int omp_get_thread_num() { return 0; }
void GOMP_parallel(void (*body)(void*), void* data) { ++teams, body(data); }
"""
OLD_VERSIONS = "OMP_1.0 { omp_get_*; teams; }; GOMP_4.0 { GOMP_parallel; };"


@linux
@pytest.mark.skipif(not shutil.which("gcc"), reason="builds a library with gcc")
def test_beside_a_libgomp_that_cannot_release_its_threads(run, tmp_path, total):
    """PyTorch 2.6 and older load such a library. A forked child must not start a team in it."""
    if not huelex.info()["OpenMP"]:
        pytest.skip("built without OpenMP")
    (tmp_path / "old.c").write_text(OLD_LIBGOMP)
    (tmp_path / "versions").write_text(OLD_VERSIONS)
    flags = "-shared", "-fPIC", "-Wl,-soname,libgomp.so.1,--version-script=versions"
    subprocess.run(["gcc", *flags, "old.c", "-o", "old.so"], cwd=tmp_path, check=True)
    code = f"""
        import ctypes, os
        old = ctypes.CDLL({str(tmp_path / "old.so")!r}, ctypes.RTLD_GLOBAL)
        teams = ctypes.c_int.in_dll(old, "teams")
        print(total(), teams.value, flush=True)
        if os.fork() == 0:
            print(total(), teams.value)
        else:
            os.wait()
    """
    assert run(code) == [str(total), "1"] * 2
