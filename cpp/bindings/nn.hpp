#pragma once

#include "bindings/common.hpp"

namespace huelex::bindings {

// The pictures of a list whose items are each one picture or a stack of them.
std::vector<Image> crops_of(const py::list& batches);

void register_nn_training(py::module_& m);

}  // namespace huelex::bindings
