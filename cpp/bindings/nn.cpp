#include "bindings/common.hpp"

namespace huelex::bindings {

void register_nn(py::module_&) {}

}  // namespace huelex::bindings
