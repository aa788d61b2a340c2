// The kernels that carry the nodes' labels to the pixels, and hold labels over time.
#pragma once

#include "color/channels.hpp"
#include "context/node_kernels.hpp"

namespace huelex {

// What the nodes offer to the pixels around them. The first and last row and column are repeated,
// so quad (y, x) has its corners at (y, x) to (y + 1, x + 1), and a row has room for a 16-byte
// load.
struct Offers {
  // With means that round up: Y is half the mean of G and the mean of R and B; U is the mean of B
  // and 255 - G; V likewise with R. Those three are signed, less 128.
  enum { kY, kU, kV, kReach, kLabel, kPlanes };
  std::uint8_t at[kSide + 2][kPlanes][kSide + 32];
};

// The offers of the four corners of each pixel's quad, for a block of columns in one row of quads.
struct alignas(64) Corners {
  std::uint8_t at[4 * Offers::kPlanes * kBlock];  // in the kernels' own order
  std::uint8_t columns[kBlock];                   // of the quads
};

// What a Stream keeps of one row of a block.
struct alignas(64) RowMemory {
  std::uint8_t colors[3][kBlock];  // when each pixel was last named
  std::uint8_t doubts[kBlock];     // the frames in a row that disagreed with its label
  std::uint8_t labels[kBlock];
};

// Some rows of a tile. They are claimed together, so that few branches wait for a label.
struct TileRows {
  static constexpr std::size_t kMaxRows = 12;
  std::size_t width, height;
  std::uint8_t* labels;
  std::size_t stride;  // of the labels
  RowMemory* memory;   // null outside a Stream
  bool wake;
};

// Pixels of those that took no node's label, and wait to be corrected and named one by one.
struct Details {
  static constexpr std::size_t kRoom = (TileRows::kMaxRows + 1) * kBlock;
  std::size_t count;
  std::uint32_t words[kRoom];   // with the column of their quad in bits 24 to 30
  std::uint32_t places[kRoom];  // of their labels, from the first of the rows
};

struct TileKernels {
  // From corners.columns, which grows by at most one from pixel to pixel.
  void (*expand)(const Offers&, std::size_t quad_row, std::size_t count, Corners& corners);
  // Gives each pixel the label of the corner whose reach most exceeds its distance, or else puts it
  // in `details`. With `memory` it also does what `watch_words` does, and unless `wake` is set, a
  // pixel whose colour has hardly moved since it was last named keeps its label.
  void (*claim_words)(const Corners&, const Words* rows, const TileRows&, Details& details);
  void (*claim_channels)(const Corners&, const Channels* rows, const TileRows&, Details& details);
  // Remembers the colours, and ends all doubt about the pixels whose colour has jumped.
  void (*watch_words)(const Words&, std::size_t count, RowMemory&);
  void (*watch_channels)(const Channels&, std::size_t count, RowMemory&);
  // After those: replaces the labels that are still in doubt by the remembered ones.
  void (*hold)(RowMemory&, std::size_t count, std::uint8_t* labels);
};
HUELEX_DECLARE_KERNELS(TileKernels, tile_kernels)

}  // namespace huelex
