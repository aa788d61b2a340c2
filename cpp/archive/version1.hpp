// The migration of model files of version 1, whose networks are chains of positional records.
#pragma once

#include "archive/bytes.hpp"
#include "huelex/archive.hpp"

namespace huelex::archive::version1 {

Lexicon read_lexicon(Reader& reader);

// `earlier` holds the entries that the file has before this one.
Graph read_graph(Reader& reader, const Archive& earlier);

}  // namespace huelex::archive::version1
