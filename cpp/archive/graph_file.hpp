// A graph in a model file of version 2.
#pragma once

#include "archive/bytes.hpp"
#include "huelex/graph.hpp"

namespace huelex::archive {

// Attributes that have their default value are left out, so an earlier huelex can read any graph
// that does not depend on what it lacks.
void write_graph(Writer& writer, const Graph& graph);

// Refuses an unknown operator or attribute. All else is for Network to check.
Graph read_graph(Reader& reader);

}  // namespace huelex::archive
