// Access to an image as rows of packed 8-bit RGB.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "huelex/color.hpp"

namespace huelex {

struct RgbRows {
  const std::uint8_t* data;
  std::ptrdiff_t stride;

  const std::uint8_t* row(std::size_t y) const noexcept {
    return data + static_cast<std::ptrdiff_t>(y) * stride;
  }
};

// The image's own rows, if it has that form.
inline std::optional<RgbRows> packed_rgb(const Image& image) noexcept {
  const RgbRows rows{static_cast<const std::uint8_t*>(image.channels[0].data),
                     image.channels[0].row_stride};
  bool packed = image.sample == Sample::u8 && image.encoding == Encoding::srgb;
  for (int c = 0; c < 3; ++c) {
    const Channel& channel = image.channels[c];
    packed = packed && channel.pixel_stride == 3 && channel.row_stride == rows.stride &&
             channel.data == rows.data + c;
  }
  return packed ? std::optional(rows) : std::nullopt;
}

// Part of an image: in place if it has that form, otherwise converted into `scratch`.
inline RgbRows rgb_rows(const Image& image, std::size_t x, std::size_t y, std::size_t width,
                        std::size_t height, std::vector<std::uint8_t>& scratch) {
  if (const auto rows = packed_rgb(image)) return {rows->row(y) + 3 * x, rows->stride};
  if (scratch.size() < 3 * width * height) scratch.resize(3 * width * height);
  for (std::size_t i = 0; i < height; ++i) {
    read_rgb(image, x, y + i, width, scratch.data() + 3 * width * i);
  }
  return {scratch.data(), static_cast<std::ptrdiff_t>(3 * width)};
}

}  // namespace huelex
