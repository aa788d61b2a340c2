// A dense convolution's weights, laid out for the GEMM kernels.
#pragma once

#include <vector>

#include "nn/filters.hpp"

namespace huelex::nn {

struct PackedFilters {
  std::size_t count = 0;  // of filters
  std::vector<Tap> taps;
  Buffer weights;
  std::size_t stride = 0;
  std::size_t run = 0;  // the floats in a tap of the narrow kernel
  // With grouped taps, each block has its own order of them, and points into `weights`.
  std::vector<GroupedBlock> blocks;
  std::vector<std::uint8_t> group_sizes;

  std::size_t bytes() const noexcept { return weights.size_bytes() + taps.size() * sizeof(Tap); }
};

// The first `count` filters, for GemmKernels::float32.
PackedFilters pack_float32(const Filters& filters, std::size_t count);

// The filters from `first` on, for GemmKernels::narrow.
PackedFilters pack_narrow(const Filters& filters, const Format& input, std::size_t first);

// For GemmKernels::int8. Without `group`, taps keep their order in memory.
PackedFilters pack_int8(const Filters& filters, const Format& input, bool group);

}  // namespace huelex::nn
