#pragma once

#include "bindings/common.hpp"
#include "huelex/archive.hpp"

namespace huelex::bindings {

// The pictures of a list whose items are each one picture or a stack of them.
std::vector<Image> crops_of(const py::list& batches);

// In Python a node is the tuple (op, name, inputs, attributes).
std::vector<Node> to_nodes(const py::sequence& nodes);
py::list from_nodes(const std::vector<Node>& nodes);
// Each operator's name, with its default attributes.
py::dict operators();

// In Python an archive is a dict of its entries.
Archive to_archive(const py::dict& entries);

void register_archive(py::module_& m);
void register_nn_training(py::module_& m);

}  // namespace huelex::bindings
