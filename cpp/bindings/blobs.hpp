#pragma once

#include "bindings/common.hpp"

namespace huelex::bindings {

void register_blobs(py::module_& m);

}  // namespace huelex::bindings
