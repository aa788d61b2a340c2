# shellcheck shell=bash
# share_compiler_cache FOLDER lets every later build of the package find the objects of the first.
# ccache matches paths relative to CCACHE_BASEDIR, so the builds need one folder name, and one copy
# of pybind11's headers outside that base.
share_compiler_cache() {
  local constraints
  constraints=$(dirname "${BASH_SOURCE[0]}")/../constraints.txt
  python3 -m pip install --quiet --disable-pip-version-check --constraint "$constraints" \
    --target "$1/packages" pybind11
  export CMAKE_ARGS="${CMAKE_ARGS:-} -Dpybind11_DIR=$1/packages/pybind11/share/cmake/pybind11"
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$1/ccache SKBUILD_BUILD_DIR=.venv/build
  export HUELEX_SHARED_CACHE=$1
}
