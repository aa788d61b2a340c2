// The kernels of a region's vote.
#pragma once

#include "naming/kernels.hpp"

namespace huelex {

// Samples of a region, in whole blocks; those without a colour do not count.
struct Ballot {
  const Planes* coordinates;
  const Planes* lab;
  std::size_t blocks;
  // For a box, which has one block: a weight for each sample, and kRing samples
  // of the surroundings in Lab. Otherwise null.
  const float* prior;
  const Planes* ring;
  static constexpr std::size_t kRing = 32;
};

struct RegionKernels {
  // Sets, for each term, its weighted vote and the number of samples that it names.
  void (*vote)(Ellipsoids, const Ballot&, float* votes, float* counts);
  std::size_t (*count_set)(const std::uint8_t* mask, std::size_t size);
  // Replaces each rising rank among the set bytes by the position of that byte.
  void (*locate)(const std::uint8_t* mask, std::size_t size, std::size_t* ranks, std::size_t count);
};
HUELEX_DECLARE_KERNELS(RegionKernels, region_kernels)

}  // namespace huelex
