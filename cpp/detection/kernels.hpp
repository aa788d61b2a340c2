#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex {

// One row of a convolution of stride 1, from bytes to bytes. The rest is as in nn::Product.
struct RowConvolution {
  const std::uint8_t* in;
  const std::int32_t* rows;  // where each of the filter's rows starts in `in`
  std::size_t size, dilation, inputs, width;
  const float *weights, *scale, *bias;
  std::size_t depth;  // of the result, padding included
  std::uint8_t* out;
};

struct DetectionKernels {
  // Replaces each byte x by round(sqrt(255 x)).
  void (*lift_shadows)(std::uint8_t* bytes, std::size_t count) noexcept;
  void (*halve)(const std::uint8_t* in, std::size_t count, std::uint8_t* out) noexcept;
  // With few filters the general product waits for its loads; this uses each for several taps.
  // Returns false, having done nothing, for a short row or a shape that it does not have.
  bool (*slide)(const RowConvolution&) noexcept;
};

HUELEX_DECLARE_KERNELS(DetectionKernels, detection_kernels)

}  // namespace huelex
