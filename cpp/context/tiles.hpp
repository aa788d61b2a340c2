// Labelling a picture tile by tile. A tile is a block of columns in one row of quads.
#pragma once

#include "context/analysis.hpp"

namespace huelex {

// The RowMemory that a Stream needs for frames like this one.
std::size_t memory_rows(const Image& frame);

struct TileOptions {
  const Analysis* analysis = nullptr;  // null: each pixel is named alone
  RowMemory* memory = nullptr;         // null: nothing is held from earlier frames
  bool renewed = true;                 // whether the analysis is new since the last frame
  // For a Stream that has no analysis at all. One that has keeps to the RGB table, which its first
  // frame has mapped.
  bool never_in_context = false;
};

void label_tiles(const PreparedLexicon& lexicon, const Image& image, const PreparedLight& light,
                 const TileOptions& options, std::uint8_t* labels, int threads);

}  // namespace huelex
