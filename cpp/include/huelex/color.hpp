// Colour conversions. Outputs are packed, row after row, in buffers that the caller owns.
// Float sRGB a little outside 0 to 1 is clipped; far outside, it throws std::invalid_argument.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "huelex/image.hpp"

namespace huelex {

// All are relative to D65, and scaled so that lightness runs from 0 to 100.
enum class Space : std::uint8_t { lab, luv, lsy, dkl, oklab };

// 8-bit sRGB from text such as #c81e28, c81e28, #f00, 200,30,40 or rgb(200, 30, 40). Throws
// std::invalid_argument for any other.
std::array<std::uint8_t, 3> parse_color(std::string_view text);

// Three floats a pixel; NaN for a pixel without a colour.
void convert(const Image& image, Space space, float* out, int threads = 0);

// The mean over the pixels that have a colour; NaN if there are none.
std::array<double, 3> mean_color(const Image& image, Space space, int threads = 0);

// Three bytes of sRGB a pixel. A pixel without a colour becomes black, whatever it hides.
void to_rgb(const Image& image, std::uint8_t* out, int threads = 0);

// The same for `count` pixels of row y from column x, on the calling thread.
void read_rgb(const Image& image, std::size_t x, std::size_t y, std::size_t count,
              std::uint8_t* out);

// The same as to_rgb for RGB samples that are not sRGB, but a signal with these tags.
void signal_to_srgb(const Image& image, Transfer transfer, Primaries primaries, std::uint8_t* out,
                    int threads = 0);

// Limited-range BT.709 planes Y, U, V, one after the other. An odd width or height is made even
// by repeating the last column or row.
void to_i420(const Image& image, std::uint8_t* out, int threads = 0);

}  // namespace huelex
