#pragma once

#include "bindings/common.hpp"

namespace huelex::bindings {

void register_tracking(py::module_& m);

}  // namespace huelex::bindings
