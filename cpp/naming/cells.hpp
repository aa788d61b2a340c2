// The sRGB cube as 64 x 64 x 64 cells, each with the terms that can win anywhere in it. Most cells
// have one, which then names their colours at any depth. In the others only a few terms need to be
// scored. bounds.simd.cpp proves which.
#pragma once

#include "naming/kernels.hpp"

namespace huelex {

inline constexpr std::uint32_t kCellBits = 6, kCellsAcross = 1 << kCellBits;

// Cell r | g << 6 | b << 12 covers R from r / 64 to (r + 1) / 64, and so on. Its 16 bits hold 0
// until it is filled; then its label + 1, or else kMixed and a set of terms. Two cells share a
// word, which is read and written atomically.
struct CellTable {
  static constexpr std::uint32_t kMixed = 1 << kTermBits;
  std::uint32_t pairs[kCellsAcross * kCellsAcross * kCellsAcross / 2];
  // The same for bricks of 4 x 4 x 4 cells, which spares scoring most terms when a brick is filled.
  static constexpr std::uint32_t kBrick = 4, kBricksAcross = kCellsAcross / kBrick;
  std::uint16_t bricks[kBricksAcross * kBricksAcross * kBricksAcross];
};

struct Cells {
  CellTable* table;
  Ellipsoids terms;
  Space space;
};

// The pixels of a block that their cell does not name.
struct MixedPixels {
  alignas(64) std::uint32_t cells[kBlock];  // each with the place of its pixel, from bit 16
  Planes colors;                            // sRGB
};

// Eight ramps along green that are neighbours in R - G.
struct Ramps {
  static constexpr std::uint32_t kCount = 8;
  // The first colour of the first ramp. Its R and G are multiples of 4, and channels wrap at 256.
  std::uint32_t first;
  std::uint32_t levels;                     // a multiple of 4
  alignas(64) std::uint8_t labels[kBlock];  // + 1, level after level
};

struct BoundKernels {
  // Fills this cell, and the others of its brick.
  void (*fill)(const Cells&, std::uint32_t cell);
};
HUELEX_DECLARE_KERNELS(BoundKernels, bound_kernels)

// These label the pixels that their cell names, filling cells as needed, and return how many others
// they put in `mixed`. They write whole vectors of labels, up to kBlock.
struct CellKernels {
  std::size_t (*sort_words)(const Cells&, const Words&, std::size_t count, std::uint8_t* labels,
                            MixedPixels& mixed);
  std::size_t (*sort_planes)(const Cells&, const Planes&, std::size_t count, std::uint8_t* labels,
                             MixedPixels& mixed);
  std::size_t (*sort_ramps)(const Cells&, Ramps&, MixedPixels& mixed);
};
HUELEX_DECLARE_KERNELS(CellKernels, cell_kernels)

// BoundKernels::fill, for kernels to call.
void fill_cells(const Cells& cells, std::uint32_t cell);

}  // namespace huelex
