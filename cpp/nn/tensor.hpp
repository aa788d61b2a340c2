// Where the values of a tensor lie in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "huelex/network.hpp"
#include "nn/kernels.hpp"

namespace huelex::nn {

enum class Layout : std::uint8_t {
  padded,  // pixel by pixel, with the channels padded to a multiple of kChannelBlock
  packed,  // pixel by pixel, without padding
  planar,  // channel by channel
};

// What is known of a tensor before its size is.
struct Format {
  std::size_t channels = 0;
  Layout layout = Layout::padded;
  Quantization quantization = {};

  bool int8() const noexcept { return quantization.scale > 0; }
  std::size_t element_bytes() const noexcept { return int8() ? 1 : sizeof(float); }
  std::size_t padded_channels() const noexcept {
    return layout == Layout::padded ? round_up(channels, kChannelBlock) : channels;
  }
};

struct Padding {
  std::size_t top = 0, left = 0, bottom = 0, right = 0;

  bool any() const noexcept { return top + left + bottom + right > 0; }
};

// The pixels around a tensor that its readers' padding needs.
struct Border : Padding {
  bool replicate = false;    // they repeat the edge; otherwise they stand for zero
  std::size_t channels = 0;  // how many are read
};

// Strides and `size` count elements.
struct Tensor {
  Tensor() = default;
  Tensor(const Format& format, Extent extent, const Border& border);

  Format format;
  Border border;
  std::size_t height = 0, width = 0;
  std::size_t row = 0, pixel = 0, channel = 0;
  std::size_t size = 0;
  std::uint8_t* data = nullptr;  // the corner of the border

  Extent extent() const noexcept { return {height, width}; }
  std::size_t bytes() const noexcept { return size * format.element_bytes(); }
  // The first pixel inside the border.
  std::size_t origin() const noexcept { return border.top * row + border.left * pixel; }

  // The start of row y of the inside.
  std::uint8_t* at(std::size_t y) const noexcept {
    return data + (origin() + y * row) * format.element_bytes();
  }
  float* floats(std::size_t y) const noexcept { return reinterpret_cast<float*>(at(y)); }
  View view(std::size_t y) const noexcept { return {at(y), row, pixel, format.quantization}; }
  // The same, but a 1 x 1 map gives its pixel for every position.
  View broadcast_view(std::size_t y) const noexcept {
    return height * width == 1 ? View{at(0), 0, 0, format.quantization} : view(y);
  }

  // Gives zero's value to a constant border and to the padding of float channels, which kernels
  // multiply by weights of zero. It may overwrite the inside.
  void clear_margins() const noexcept;
  bool has_margins() const noexcept;
  void replicate_border() const noexcept;
};

}  // namespace huelex::nn
