// Where the values of a stack of maps lie in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "nn/kernels.hpp"

namespace huelex::nn {

constexpr std::size_t round_up(std::size_t n, std::size_t unit) {
  return (n + unit - 1) / unit * unit;
}

// Zeroed floats that start on a cache line, with room for a kernel to run past their end.
class Buffer {
 public:
  // Never shrinks. Growing loses the contents.
  void reserve(std::size_t floats) {
    const std::size_t lines = floats / 16 + 6;
    if (lines > lines_.size()) lines_ = std::vector<Line>(lines);
  }
  float* data() noexcept { return reinterpret_cast<float*>(lines_.data()); }
  const float* data() const noexcept { return reinterpret_cast<const float*>(lines_.data()); }
  std::uint8_t* bytes() noexcept { return reinterpret_cast<std::uint8_t*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    float values[16];
  };
  std::vector<Line> lines_;
};

// One weight's place in a filter.
struct Tap {
  int y, x, channel;
};

// Maps with a border for the layer that reads them. Strides count elements.
struct Tensor {
  std::size_t height = 0, width = 0, channels = 0;
  std::size_t before = 0, after = 0;
  std::size_t row = 0, pixel = 0, channel = 0;
  std::size_t size = 0;

  static Tensor planar(std::size_t height, std::size_t width, std::size_t channels,
                       const Layer& reader);
  // `reader` is null after the last layer.
  static Tensor interleaved(std::size_t height, std::size_t width, std::size_t channels,
                            std::size_t depth, const Layer* reader);

  // The first pixel inside the border.
  std::size_t origin() const noexcept { return before * (row + pixel); }
  bool padded() const noexcept { return before + after > 0; }
};

// The extent of a layer's result along one axis; 0 if the input is too small.
std::size_t output_extent(const Layer& layer, std::size_t input);

// Every weight of a convolution's filter, in the order of Layer::weights.
std::vector<Tap> all_taps(const Layer& layer);

// Where each of `filter` lies in the input, counted from the filter's corner.
void set_taps(const Layer& layer, const std::vector<Tap>& filter, const Tensor& in,
              std::vector<std::int32_t>& taps);

// The offsets that turn a Product into a convolution of `samples` tensors that follow each other.
struct Indices {
  std::vector<std::int32_t> rows, taps, out_rows;

  void set(const Layer& layer, const std::vector<Tap>& filter, const Tensor& in, const Tensor& out,
           std::size_t samples = 1);
};

inline Offsets offsets(const std::vector<std::int32_t>& list) { return {list.data(), list.size()}; }

}  // namespace huelex::nn
