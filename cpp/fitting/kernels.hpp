#pragma once

#include <cstddef>

#include "huelex/fitting.hpp"
#include "runtime/dispatch.hpp"

namespace huelex::fitting {

inline constexpr std::size_t kMaxTerms = 255;

// A tile is rows of kTile floats: three of coordinates, one of masses, then one of shares for each
// term. Padding has no mass.
inline constexpr std::size_t kTile = 256, kMassRow = 3, kShareRow = 4;

struct TileJob {
  const float* tile;
  const float* shapes;
  std::size_t terms;
  float* scratch;    // terms x kTile
  double* gradient;  // terms x kShapeSize, added to
};

}  // namespace huelex::fitting

namespace huelex {

// Both return the tile's loss.
struct FittingKernels {
  float (*joint)(const fitting::TileJob&, const fitting::JointSettings&) noexcept;
  float (*absolute)(const fitting::TileJob&) noexcept;
};

HUELEX_DECLARE_KERNELS(FittingKernels, fitting_kernels)

}  // namespace huelex
