#include "bindings/common.hpp"

namespace huelex::bindings {

void register_detection(py::module_&) {}

}  // namespace huelex::bindings
