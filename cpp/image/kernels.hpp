// Separable resampling of maps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex {

// Output i of one axis is the sum over j < count of weights[i count + j] input[first[i] + j].
struct Filter {
  const std::int32_t* first;
  const float* weights;
  std::size_t count, outputs;
};

// A separable filter over pixels of `channels` interleaved values. Strides count elements.
struct Resampling {
  const void* in;
  std::ptrdiff_t in_stride;
  std::size_t in_width, channels;
  Filter down, across;
  void* out;
  std::size_t out_stride;
  float* scratch;  // (in_width + across.outputs) channels floats and two vectors
};

struct ResamplingKernels {
  void (*resize)(const Resampling&) noexcept;  // bytes, three to a pixel
  void (*blur)(const Resampling&) noexcept;    // floats; 1, 4 or a multiple of 16 to a pixel
};

HUELEX_DECLARE_KERNELS(ResamplingKernels, resampling_kernels)

}  // namespace huelex
