#include "bindings/blobs.hpp"
#include "bindings/nn.hpp"
#include "bindings/tracking.hpp"

PYBIND11_MODULE(_core, m) {
  using namespace huelex::bindings;
  m.doc() = "The C++ core of huelex. Private: use the huelex package.";
  register_runtime(m);
  register_color(m);
  register_blobs(m);
  register_naming(m);
  register_context(m);
  register_regions(m);
  auto fitting = m.def_submodule("fitting");
  register_fitting(fitting);
  auto nn = m.def_submodule("nn");
  register_nn(nn);
  register_archive(nn);
  auto detection = m.def_submodule("detection");
  register_detection(detection);
  auto tracking = m.def_submodule("tracking");
  register_tracking(tracking);
}
