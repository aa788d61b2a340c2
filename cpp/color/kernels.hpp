// Pixels pass through the first-level cache in blocks: any format is read into Words or Planes, and
// everything after that sees only those two. Kernels work on whole vectors, so they write past
// `count` within a block, but never past it in a caller's buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "huelex/color.hpp"
#include "runtime/dispatch.hpp"

namespace huelex {

inline constexpr std::size_t kBlock = 256;

// 8-bit sRGB as R | G << 8 | B << 16, or black with kNoColor set where the pixel has none.
struct alignas(64) Words {
  std::uint32_t at[kBlock];
};
inline constexpr std::uint32_t kNoColor = 1u << 31;

// sRGB from 0 to 1, or coordinates. A pixel without a colour is NaN in at least one plane.
struct alignas(64) Planes {
  float at[3][kBlock];
};

// `count` pixels of row y from column x.
struct Run {
  std::size_t x, y, count;
};

// Up to a block of scattered pixels.
struct Points {
  alignas(64) std::int64_t x[kBlock], y[kBlock];
  std::size_t count = 0;

  void add(std::int64_t column, std::int64_t row) {
    x[count] = column;
    y[count++] = row;
  }
};

__attribute__((always_inline)) constexpr std::size_t sample_bytes(Sample sample) {
  return sample == Sample::u8 ? 1 : sample == Sample::u16 ? 2 : sample == Sample::f32 ? 4 : 8;
}

struct Range {
  float low, high;
};

struct PixelKernels {
  void (*read_bytes)(const Image&, Run, Words&);  // u8 sRGB
  // Any other sample type, as stored.
  void (*read_numbers)(const Image&, Run, Planes&, float* alpha);
  // Scales to 0 to 1, applies `alpha` unless null, and returns the range before clipping.
  Range (*normalize)(Planes&, const float* alpha, Sample, std::size_t count);
  // Whether each of `count` deep samples, side by side, is exactly an 8-bit level: 257 k, or
  // k / 255 as a float. If so, `levels` has them. It is written in whole vectors.
  bool (*to_levels)(const void* samples, Sample, std::size_t count, std::uint8_t* levels);
  void (*to_planes)(const Words&, std::size_t count, Planes&);
  void (*to_words)(const Planes&, std::size_t count, Words&);
  void (*write_rgb)(const Words&, std::size_t count, bool bgr, std::uint8_t* out);
  void (*write_triples)(const Planes&, std::size_t count, float* out);
  // Adds the three channels of the pixels that have a colour, and their number, to `sums`.
  void (*add_up)(const Planes&, std::size_t count, double sums[4]);
};
HUELEX_DECLARE_PERMUTE_KERNELS(PixelKernels, pixel_kernels)

// Copies of some pixels, side by side, as a small image of the same kind.
struct GatheredPixels {
  alignas(64) std::uint8_t samples[4][kBlock * sizeof(double)];
  Image row;
};

struct PointKernels {
  void (*gather)(const Image&, const Points&, GatheredPixels&);
};
HUELEX_DECLARE_KERNELS(PointKernels, point_kernels)

// Copies a plane with any strides into plain rows; fast if it is a rotated or mirrored one.
struct RotateKernels {
  using Copy = void(Channel from, std::size_t width, std::size_t height, std::uint8_t* to,
                    std::size_t to_stride);
  Copy* copy_u8;
  Copy* copy_u16;
};
HUELEX_DECLARE_KERNELS(RotateKernels, rotate_kernels)

struct SpaceKernels {
  void (*from_srgb)(Planes&, std::size_t count, Space);
};
HUELEX_DECLARE_KERNELS(SpaceKernels, space_kernels)

struct SignalKernels {
  // R'G'B' with other primaries or another transfer function, to sRGB.
  void (*to_srgb)(Planes&, std::size_t count, Transfer, Primaries);
};
HUELEX_DECLARE_KERNELS(SignalKernels, signal_kernels)

// The weights of each Matrix.
struct Luma {
  float red, blue;
};
inline constexpr Luma kLuma[]{{0.299f, 0.114f}, {0.2126f, 0.0722f}, {0.2627f, 0.0593f}};

struct YuvKernels {
  // R'G'B' of a YUV image. Where chroma is shared between columns, the run starts on an even one.
  void (*read_words)(const Image&, Run, Words&);
  void (*read_planes)(const Image&, Run, Planes&);
};
HUELEX_DECLARE_PERMUTE_KERNELS(YuvKernels, yuv_kernels)

// Where two rows of I420 go.
struct I420Rows {
  std::uint8_t *top, *bottom, *u, *v;
};

// These encode to limited-range BT.709.
struct I420Kernels {
  void (*from_words)(const Words rows[2], std::size_t even_count, I420Rows);
  // The start of rows y and y + 1 of packed, opaque 8-bit sRGB. Returns how many columns it has
  // done, which is an even number, and 0 for any other image.
  std::size_t (*from_packed)(const Image&, std::size_t y, I420Rows);
};
HUELEX_DECLARE_PERMUTE_KERNELS(I420Kernels, i420_kernels)

}  // namespace huelex
