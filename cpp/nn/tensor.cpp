#include "nn/tensor.hpp"

#include <algorithm>
#include <cstring>

namespace huelex::nn {
namespace {

template <class T>
void replicate_plane(const Tensor& t, T* plane) {
  const Border& b = t.border;
  T* const top = plane + b.top * t.row;
  T* const bottom = top + (t.height - 1) * t.row;
  const std::size_t pixel = t.pixel;
  for (std::size_t x = b.left * pixel; x--;) {
    for (T* row = top; row <= bottom; row += t.row) row[x] = row[x + pixel];
  }
  for (std::size_t x = (b.left + t.width) * pixel; x < t.row; ++x) {
    for (T* row = top; row <= bottom; row += t.row) row[x] = row[x - pixel];
  }
  for (std::size_t y = 0; y < b.top; ++y) std::copy_n(top, t.row, plane + y * t.row);
  for (std::size_t y = 1; y <= b.bottom; ++y) std::copy_n(bottom, t.row, bottom + y * t.row);
}

std::size_t count_planes(const Tensor& t) {
  return t.format.layout == Layout::planar ? t.border.channels : 1;
}

bool has_partial_block(const Format& format) {
  return !format.int8() && format.layout != Layout::planar && format.channels % kChannelBlock;
}

}  // namespace

Tensor::Tensor(const Format& format_, Extent extent, const Border& border_)
    : format(format_), border(border_), height(extent.height), width(extent.width) {
  const bool planar = format.layout == Layout::planar;
  pixel = planar ? 1 : format.padded_channels();
  row = (border.left + width + border.right) * pixel;
  const std::size_t plane = (border.top + height + border.bottom) * row;
  channel = planar ? plane : 1;
  size = planar ? plane * format.channels : plane;
}

bool Tensor::has_margins() const noexcept {
  return has_partial_block(format) || (border.any() && !border.replicate);
}

void Tensor::clear_margins() const noexcept {
  if (has_partial_block(format)) {
    // A vector that starts in the last packed pixel reaches past the end.
    return void(std::memset(data, 0, bytes() + kChannelBlock * sizeof(float)));
  }
  if (!border.any() || border.replicate) return;
  const int zero = format.quantization.zero_point;
  const std::size_t unit = format.element_bytes(), inside = width * pixel * unit;
  const std::size_t plane_bytes = (border.top + height + border.bottom) * row * unit;
  for (std::size_t c = 0; c < count_planes(*this); ++c) {
    std::uint8_t* gap = data + c * plane_bytes;
    for (std::size_t y = 0; y < height; ++y) {
      std::uint8_t* const start = at(y) + c * plane_bytes;
      std::memset(gap, zero, start - gap);
      gap = start + inside;
    }
    std::memset(gap, zero, data + (c + 1) * plane_bytes - gap);
  }
}

void Tensor::replicate_border() const noexcept {
  for (std::size_t c = 0; c < count_planes(*this); ++c) {
    if (format.int8()) {
      replicate_plane(*this, data + c * channel);
    } else {
      replicate_plane(*this, reinterpret_cast<float*>(data) + c * channel);
    }
  }
}

}  // namespace huelex::nn
