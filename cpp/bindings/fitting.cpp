#include "bindings/common.hpp"

namespace huelex::bindings {

void register_fitting(py::module_&) {}

}  // namespace huelex::bindings
