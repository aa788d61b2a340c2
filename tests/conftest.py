import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from huelex import _core

# Unless told not to, ONNX Runtime and OpenVINO report to their makers as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

# A shell's background job ignores Ctrl-C, and so would each command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "huelex",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "fuzz", settings.get_profile("huelex"), max_examples=30_000, derandomize=False
)
settings.load_profile("huelex")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data, with naming/ and traffic/ in it."""
    folder = os.environ.get("HUELEX_DATA")
    if not folder:
        pytest.skip("set HUELEX_DATA to the folder of real data")
    return Path(folder).resolve()


_SETS = _core.supported_isas()


@pytest.fixture(params=[name for name in _SETS if name in (_SETS[0], "avx2", _core.isa())])
def isa(request):
    """Runs the test on the slowest instruction set, AVX2, and the fastest or that of HUELEX_ISA.

    Make lexicons and models inside the test. The native checks take every set.
    """
    before = _core.isa()
    _core.set_isa(request.param)
    yield request.param
    _core.set_isa(before)


@pytest.fixture(params=[1, 2], ids=lambda count: f"{count}threads")
def threads(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
