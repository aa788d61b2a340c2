// Resampling of bytes in fixed point, whatever their layout within a row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex {

// The weights of one result add up to these.
inline constexpr int kDownTotal = 256, kAcrossTotal = 128;

// A share of the sums of 16 results, in four groups of four. Each group sees the 16 bytes of the
// row from its `start`, of which each result picks and weighs four.
struct AcrossTaps {
  std::uint8_t picks[64], weights[64];  // weights are at most 127
  std::uint32_t starts[4];
};

struct ScalerKernels {
  // The weighted mean of `count` rows of `bytes` bytes. `out` has room for 64 more.
  void (*down)(const std::uint8_t* in, std::ptrdiff_t stride, std::size_t bytes,
               const std::uint16_t* weights, std::size_t count, std::uint8_t* out) noexcept;
  // Writes 16 results for each of `blocks` runs of `rounds` taps.
  void (*across)(const std::uint8_t* row, const AcrossTaps* taps, std::size_t blocks,
                 std::size_t rounds, std::uint8_t* out) noexcept;
};

HUELEX_DECLARE_KERNELS(ScalerKernels, scaler_kernels)

}  // namespace huelex
