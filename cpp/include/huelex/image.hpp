// A view of pixels that the caller owns.
#pragma once

#include <cstddef>
#include <cstdint>

namespace huelex {

enum class Sample : std::uint8_t { u8, u16, f32, f64 };

enum class Encoding : std::uint8_t {
  srgb,    // integers span their type, floats 0 to 1
  native,  // float coordinates that are already in the space asked for
  yuv,     // u8 or u16
};

enum class Matrix : std::uint8_t { bt601, bt709, bt2020 };

// The transfer functions and primaries of ITU-T H.273.
enum class Transfer : std::uint8_t {
  sdr,  // sRGB's curve, which also stands for those of BT.601, BT.709 and BT.2020
  hlg,
  pq,
  linear,
  gamma22,
  gamma28,
  log100,
  log316,
  smpte428,
};
enum class Primaries : std::uint8_t {
  bt709,
  bt2020,
  p3,  // Display P3
  bt470m,
  bt470bg,
  smpte170m,
  film,
  xyz,
  dci_p3,
  ebu3213,
};

// How YUV samples become sRGB. Each pixel takes the chroma sample that covers it.
struct YuvFormat {
  Matrix matrix = Matrix::bt709;
  bool full_range = false;
  std::uint8_t bit_depth = 8;  // the low bits of a u16 sample
  Transfer transfer = Transfer::sdr;
  Primaries primaries = Primaries::bt709;
};

// The convention for video without tags: BT.709 for high definition, otherwise BT.601.
Matrix usual_matrix(std::size_t width, std::size_t height) noexcept;

// One channel. Strides are in bytes, and may be zero or negative. No alignment is needed.
struct Channel {
  const void* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
};

enum class Order : std::uint8_t { rgb, bgr, rgba, bgra };

// Pixels x0 <= x < x1, y0 <= y < y1.
struct Box {
  float x0, y0, x1, y1;
};

// Packed, planar and semi-planar layouts differ only in where their channels point.
// A pixel that is NaN or less than half opaque has no colour.
struct Image {
  std::size_t width = 0, height = 0;
  Sample sample = Sample::u8;
  Encoding encoding = Encoding::srgb;
  Channel channels[3];  // R, G, B; or Y, U, V; or the coordinates
  Channel alpha;        // no data: opaque. For sRGB only
  // 1 where U and V have half as many samples as Y, rounded up; otherwise 0.
  std::uint8_t chroma_shift_x = 0, chroma_shift_y = 0;
  YuvFormat yuv;

  // In these a stride of 0 means rows without padding.
  static Image packed(const std::uint8_t* data, std::size_t width, std::size_t height,
                      Order order = Order::rgb, std::ptrdiff_t stride = 0) noexcept;
  static Image i420(const std::uint8_t* y, const std::uint8_t* u, const std::uint8_t* v,
                    std::size_t width, std::size_t height, YuvFormat format,
                    std::ptrdiff_t y_stride = 0, std::ptrdiff_t uv_stride = 0) noexcept;
  static Image nv12(const std::uint8_t* y, const std::uint8_t* uv, std::size_t width,
                    std::size_t height, YuvFormat format, std::ptrdiff_t y_stride = 0,
                    std::ptrdiff_t uv_stride = 0) noexcept;
  static Image yuyv(const std::uint8_t* data, std::size_t width, std::size_t height,
                    YuvFormat format, std::ptrdiff_t stride = 0) noexcept;
};

}  // namespace huelex
