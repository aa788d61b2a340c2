// The kernels that all networks share. They know nothing of threads or of graphs.
//
// Kernels may read and write up to two vectors past the end of the library's own buffers, never of
// a caller's. Strides count elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex::nn {

// The channels of a pixel are padded to a multiple of this, the widest vector of floats.
inline constexpr std::size_t kChannelBlock = 16;
// int8 tensors hold levels from 0 to this, and int8 weights go as far either side of 0.
inline constexpr int kMaxLevel = 127;
// The fastest kernels round a level before they clip it, so it must fit an int32.
inline constexpr double kMaxUnclippedLevel = 1 << 30;

__attribute__((always_inline)) constexpr std::size_t round_up(std::size_t n, std::size_t unit) {
  return (n + unit - 1) / unit * unit;
}

// Level q stands for (q - zero_point) scale. A scale of 0 means floats.
struct Quantization {
  float scale = 0;
  int zero_point = 0;
};

enum class Activation : std::uint8_t {
  none,
  relu,
  softsign,
  tanh,
  sigmoid,
  relu6,
  leaky_relu,
  silu,
  hard_sigmoid,
  hard_swish,
  winner_take_most,  // has a kernel of its own; the others take it as `none`
};

struct Nonlinearity {
  Activation kind = Activation::none;
  float slope = 0;
};

// Pixels of the padded layout, as floats or as levels.
struct View {
  void* data;
  std::size_t row, pixel;
  Quantization quantization;
};

// Where a kernel stores its results, after it has activated and quantised them.
struct Target {
  View view;
  Nonlinearity nonlinearity;
};

// What becomes of a convolution's sums: sum multiplier + bias, for each channel. Floats have no
// multiplier. With `to_levels` that value is the result's level, to be held to min_level and up.
struct Requantization {
  const float* multiplier = nullptr;
  const float* bias = nullptr;
  bool to_levels = false;
  int min_level = 0;
};

// A list of positions in a buffer.
struct Offsets {
  const std::int32_t* at;
  std::size_t count;
};

// kChannelBlock int8 filters, with their taps in groups that NarrowSums can add up. `words` has
// rows of kChannelBlock: first minus the sum of all shifts, and then for each group the weights of
// each tap, and its shifts.
struct GroupedBlock {
  const std::int32_t* words;
  const std::uint8_t* group_sizes;
};

// out[out_rows[m] + n] = sum over k of a[rows[m] + taps[k]] b[k b_stride + n], for n < columns.
//
// With pixels as rows and filter positions as taps this is a convolution of any stride, dilation
// and layout. With the two exchanged it is the gradient of the weights.
struct Gemm {
  const void* a;
  Offsets rows, taps;
  const void* b;
  std::size_t b_stride, columns;
  void* out;
  const std::int32_t* out_rows;
  Requantization scaling = {};
  Nonlinearity nonlinearity = {};
  bool pool = false;        // each four rows give one, their largest
  bool accumulate = false;  // add to `out`; excludes the three above

  // In int8 a tap is four bytes of `a`, and an element of `b` is four weights. A kernel that groups
  // taps reads these in place of `b`, and `taps.at` has `taps.count` offsets for each in turn.
  const GroupedBlock* blocks = nullptr;
};

// One row of an int8 convolution of stride 1 with a square filter, from levels to levels.
struct SlidingRow {
  const std::uint8_t* in;
  std::size_t in_row, width;
  const void* weights;  // as for a Gemm with one block of columns, and a tap for every four bytes
  Requantization scaling;
  std::uint8_t* out;  // pixels of kChannelBlock channels
  std::size_t channels;
};
using SlidingKernel = void (*)(const SlidingRow&) noexcept;

using GemmKernel = void (*)(const Gemm&) noexcept;

struct GemmKernels {
  GemmKernel float32, int8;
  // Floats, for few rows or few columns. A tap is `run` consecutive floats, and `b` holds
  // [column][tap][b_stride]. Takes neither `pool` nor `accumulate`.
  void (*narrow)(const Gemm&, std::size_t run) noexcept;
  // When the filters fill only one vector, a Gemm waits for its loads. This kernel uses each for
  // several taps. Null if it would not pay, or for a shape that it does not have.
  SlidingKernel (*sliding)(std::size_t size, std::size_t dilation, std::size_t inputs,
                           std::size_t outputs) noexcept;
  bool groups_taps;  // whether `int8` reads Gemm::blocks
};

// The narrowest row that a SlidingKernel takes.
inline constexpr std::size_t kMinSlidingWidth = 16;

// A tile's sums. An odd number of cache lines spreads the tiles over the cache's sets.
inline constexpr std::size_t kWinogradTileBytes = 37 * 64;
// The scratch has room for the sums of this many blocks of channels.
inline constexpr std::size_t kWinogradBlocks = 2;

// Some tiles of an int8 convolution, each of 4 x 4 positions, for some blocks of channels.
struct WinogradTiles {
  const std::uint8_t* in;  // the corner of the first window
  std::size_t in_row, in_pixel, in_height, in_width;
  std::size_t size, dilation;  // of a square filter: 2 or 3. The stride is 1.
  std::size_t inputs;          // channels, rounded up to a multiple of 8, and at least 16
  const void* weights;         // int16: [block][point][pair of inputs][kChannelBlock][2]
  bool prefetch;               // whether the weights are too large to stay in cache
  std::size_t first_tile, tiles, tiles_across;
  std::size_t first_block, blocks;
  Requantization scaling;
  Target out;
  std::size_t out_height, out_width;
  bool pool;      // only without dilation
  void* scratch;  // starts on a cache line
};

struct WinogradKernels {
  void (*convolve)(const WinogradTiles&) noexcept;
  std::size_t max_tiles;  // at a call
  float int16_cost;       // of a multiply-add, over that of GemmKernels::int8
  float transform_cost;   // for each point and channel, in those multiply-adds
};

struct WinnerTakeMost {
  float gamma, floor;  // a unit fires above gamma max |a| + floor
};

// Four filters on one plane, with winner-take-most, written as pixels of four floats.
struct Edges {
  const float* in;  // padded
  std::size_t in_stride, height, width, size;
  const float* weights;  // [row][column][kChannelBlock], and odd: w(-u, -v) = -w(u, v)
  WinnerTakeMost rule;
  float* out;
  std::size_t out_stride;
};

// Rows of floats.
struct Rows {
  float* data;
  std::size_t stride, height, width;
};

// The next four describe one row of a result.

struct ArithmeticRow {
  View a, b;
  Target out;
  std::size_t width, channels;
  bool multiply;
  bool one_channel;  // in b
};

// Windows of `rows` x `columns` pixels. They start `left` pixels before the row, and are cut to it.
struct PoolRow {
  View in;
  Target out;
  std::size_t rows, in_width, width, channels, columns, stride, left;
  bool average;
};

// Position `first`, moved towards position `second` by `weight`.
struct Blend {
  std::uint32_t first, second;
  float weight;
};

struct UpsampleRow {
  View in;
  Target out;
  Blend row;
  const Blend* columns;
  std::size_t width, channels;
  bool bilinear;
};

struct DepthwiseRow {
  View in;
  Target out;
  std::size_t width, channels, rows, columns, stride, dilation;
  const float* weights;  // [row][column][padded channel]
  Requantization scaling;
};

struct MapKernels {
  // Writes no more than `room` channels of each pixel.
  void (*copy)(const View&, const Target&, std::size_t width, std::size_t channels,
               std::size_t room) noexcept;
  void (*arithmetic)(const ArithmeticRow&) noexcept;
  void (*pool)(const PoolRow&) noexcept;
  void (*upsample)(const UpsampleRow&) noexcept;
  void (*depthwise)(const DepthwiseRow&) noexcept;
  // These two work in place.
  void (*activate)(const Rows&, Nonlinearity) noexcept;
  void (*winner_take_most)(float* maps, Offsets pixels, std::size_t channels,
                           WinnerTakeMost) noexcept;
  void (*edges)(const Edges&) noexcept;
};

// A map made from the pixels; docs/reference/operators.md defines each.
enum class Plane : std::uint8_t {
  // Planes of brightness:
  intensity,
  red,
  green,
  blue,
  value,
  lightness,
  // Planes of colour alone:
  hue,
  saturation,
  hue_x,
  hue_y,
  a,
  b,
  chroma,
  lab_hue,
  lab_hue_x,
  lab_hue_y,
  terms,
};

// The sums of x - pivot and of its square, where the pivot is the first x.
struct Moments {
  float pivot = 0;
  double count = 0, sum = 0, squares = 0;
};

struct InputKernels {
  std::uint64_t (*sum_bytes)(const std::uint8_t* bytes, std::size_t count) noexcept;
  // Multiplies packed RGB pixels by a gain for each channel. `in` may be `out`.
  void (*gain)(const std::uint8_t* in, std::size_t count, const float* gains,
               std::uint8_t* out) noexcept;
  // `rows` runs of `count` values, to floats or to levels. Bytes are first scaled to 0..1.
  void (*from_bytes)(const std::uint8_t* in, std::ptrdiff_t in_stride, std::size_t rows,
                     std::size_t count, void* out, std::size_t out_stride, Quantization) noexcept;
  void (*from_floats)(const float* in, std::size_t rows, std::size_t count, void* out,
                      std::size_t out_stride, Quantization) noexcept;
  // The same for pixels that are padded in `out`. Their padding may be set to zero.
  void (*pad_floats)(const float* in, std::size_t pixels, std::size_t channels,
                     const View& out) noexcept;
  // One plane of packed RGB pixels, or of packed Lab; with `root`, its square root. A plane of
  // brightness is added to the moments.
  void (*rgb_plane)(const std::uint8_t* rgb, std::ptrdiff_t stride, Plane, bool root, const Rows&,
                    Moments&) noexcept;
  void (*lab_plane)(const float* lab, Plane, bool root, const Rows&, Moments&) noexcept;
  // `terms` planes, `plane_stride` floats apart, from scores that lie pixel by pixel.
  void (*term_planes)(const float* scores, std::size_t terms, const Rows&,
                      std::size_t plane_stride) noexcept;
  // x scale + offset: in place, or rounded to levels with the same stride.
  void (*rescale)(const Rows&, float scale, float offset) noexcept;
  void (*quantize)(const Rows&, float scale, float offset, std::uint8_t* out) noexcept;
};

// What follows a convolution in training, over `pixels.count` pixels of `padded_channels` floats.
// Outputs and their gradients lie at `pixels`; the other arrays are packed.
struct Epilogue {
  Offsets pixels;
  std::size_t padded_channels;
  Activation activation;  // none, relu or softsign
  float* out;
  // Batch normalisation only:
  float* normalized;  // enters as the convolution's result
  const float *gain, *bias;
  float *mean, *variance;
};

inline constexpr float kVarianceFloor = 1e-5f;

struct TrainingKernels {
  // Each four pixels give one, and `choices` notes which.
  void (*pool)(const float* in, std::size_t count, std::size_t padded_channels, float* out,
               std::uint8_t* choices) noexcept;
  void (*unpool)(const float* in, std::size_t count, std::size_t padded_channels,
                 const std::uint8_t* choices, float* out) noexcept;
  void (*normalize)(const Epilogue&) noexcept;
  // From the gradient of the outputs to `delta`, that of the convolution's result.
  void (*backward)(const Epilogue&, const float* gradient, float* delta, float* bias_gradient,
                   float* gain_gradient) noexcept;
  void (*add)(const float* in, std::size_t count, float* out) noexcept;
};

}  // namespace huelex::nn

namespace huelex {
HUELEX_DECLARE_DOT_KERNELS(nn::GemmKernels, gemm_kernels)
HUELEX_DECLARE_DOT_KERNELS(nn::WinogradKernels, winograd_kernels)
HUELEX_DECLARE_KERNELS(nn::MapKernels, map_kernels)
HUELEX_DECLARE_PERMUTE_KERNELS(nn::InputKernels, input_kernels)
HUELEX_DECLARE_KERNELS(nn::TrainingKernels, training_kernels)
}  // namespace huelex
