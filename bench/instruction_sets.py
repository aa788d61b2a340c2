"""The columns of the benchmark, and how each peer is held to AVX2."""

from huelex import _core

BEST = _core.supported_isas()[-1]
SETS = [BEST] + ["avx2"] * ("avx2" in _core.supported_isas()[:-1])

# The libraries read these as they load, so each column has a process of its own.
_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",  # OpenVINO and PyTorch
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX,AVX_VNNI",
    "OPENCV_IPP": "avx2",
}
# These have no such switch, and keep the best that they have. So do the codecs, on both sides.
UNHELD = ("ONNX Runtime",)


def environment(isa):
    return {"HUELEX_ISA": isa} | ({} if isa == BEST else _AVX2)
