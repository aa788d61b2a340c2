// The kernels that all networks share. They know nothing of threads or of layer descriptions.
//
// Maps are stored pixel by pixel, with the channels of a pixel side by side and padded to a
// multiple of kChannelBlock. Only the encoded input is stored plane by plane. Kernels may read and
// write a few vectors past the end of a row of the library's own buffers, never of a caller's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "huelex/network.hpp"
#include "runtime/dispatch.hpp"

namespace huelex::nn {

inline constexpr std::size_t kChannelBlock = 16;
inline constexpr int kLargestByte = 127;

// A list of positions in a buffer, counted in its elements.
struct Offsets {
  const std::int32_t* at;
  std::size_t count;
};

// out[out_rows[m] + n] = sum over k of a[rows[m] + taps[k]] b[k b_stride + n], for n < columns.
//
// With pixels as rows and filter positions as taps this is a convolution of any stride, dilation
// and layout. With the two exchanged it is the gradient of the weights.
struct Product {
  const void* a;
  Offsets rows, taps;
  const void* b;
  std::size_t b_stride, columns;
  void* out;
  const std::int32_t* out_rows;
  const float* bias = nullptr;
  Activation activation = Activation::none;  // `compete` is left to MapKernels
  bool pool = false;                         // each four rows give one, their largest
  bool accumulate = false;                   // add to `out`; excludes the three above

  // In 8 bits a tap is four bytes of `a` and an element of `b` is four bytes. Sums are multiplied
  // by `scale`; with `byte_output` they are then rounded and held to 0..kLargestByte.
  const float* scale = nullptr;
  bool byte_output = false;
};

struct ProductKernels {
  void (*floats)(const Product&) noexcept;
  void (*bytes)(const Product&) noexcept;
  // For few rows or few columns. A tap is `depth` consecutive floats, and `b` holds
  // [column][tap][b_stride]. Takes neither `pool` nor `accumulate`.
  void (*narrow)(const Product&, std::size_t depth) noexcept;
};

// Output i of one axis is the sum over j < count of weights[i count + j] input[first[i] + j].
struct Filter {
  const std::int32_t* first;
  const float* weights;
  std::size_t count, outputs;
};

// A separable filter over pixels of `depth` interleaved values. Strides count elements.
struct Resampling {
  const void* in;
  std::ptrdiff_t in_stride;
  std::size_t in_width, depth;
  Filter down, across;
  void* out;
  std::size_t out_stride;
  float* scratch;  // (in_width + across.outputs) depth floats and two vectors
};

struct Competition {
  float gamma, floor;  // a unit fires above gamma max |a| + floor
};

// Four filters on one plane, with competition, written as pixels of four floats.
struct Edges {
  const float* in;  // padded
  std::size_t in_stride, height, width, size;
  const float* weights;  // [row][column][kChannelBlock], and odd: w(-u, -v) = -w(u, v)
  Competition competition;
  float* out;
  std::size_t out_stride;
};

struct MapKernels {
  void (*resize)(const Resampling&) noexcept;  // bytes, three to a pixel
  // Floats. `depth` is 1, 4 or a multiple of kChannelBlock.
  void (*blur)(const Resampling&, Activation) noexcept;
  // In place. Channels past `channels`, up to a whole vector, must be zero.
  void (*compete)(float* maps, Offsets pixels, std::size_t channels, Competition) noexcept;
  void (*edges)(const Edges&) noexcept;
};

// Rows of one plane.
struct Rows {
  float* data;
  std::size_t stride, height, width;
};

struct InputKernels {
  std::uint64_t (*sum_bytes)(const std::uint8_t* bytes, std::size_t count) noexcept;
  // Multiplies packed RGB pixels by a gain for each channel. `in` may be `out`.
  void (*gain)(const std::uint8_t* in, std::size_t count, const float* gains,
               std::uint8_t* out) noexcept;
  // Bytes as they lie, scaled to 0..1.
  void (*widen)(const std::uint8_t* bytes, std::ptrdiff_t stride, const Rows&) noexcept;
  // One plane of packed RGB pixels, or of packed Lab; with `root`, its square root.
  void (*rgb_plane)(const std::uint8_t* rgb, std::ptrdiff_t stride, Plane, bool root,
                    const Rows&) noexcept;
  void (*lab_plane)(const float* lab, Plane, bool root, const Rows&) noexcept;
  // `terms` planes, `plane_stride` floats apart, from scores that lie pixel by pixel.
  void (*term_planes)(const float* scores, std::size_t terms, const Rows&,
                      std::size_t plane_stride) noexcept;
  // Adds the sums of x - pivot and of its square to sums[0] and sums[1].
  void (*moments)(const Rows&, float pivot, double* sums) noexcept;
  // x scale + offset: in place, or rounded to bytes 0..kLargestByte with the same stride.
  void (*rescale)(const Rows&, float scale, float offset) noexcept;
  void (*quantize)(const Rows&, float scale, float offset, std::uint8_t* out) noexcept;
};

// What follows a convolution in training, over `pixels.count` pixels of `depth` floats. Outputs
// and their gradients lie at `pixels`; the other arrays are packed.
struct Finish {
  Offsets pixels;
  std::size_t depth;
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
  void (*pool)(const float* in, std::size_t count, std::size_t depth, float* out,
               std::uint8_t* choices) noexcept;
  void (*unpool)(const float* in, std::size_t count, std::size_t depth, const std::uint8_t* choices,
                 float* out) noexcept;
  void (*normalize)(const Finish&) noexcept;
  // From the gradient of the outputs to `delta`, that of the convolution's result.
  void (*backward)(const Finish&, const float* gradient, float* delta, float* bias_gradient,
                   float* gain_gradient) noexcept;
  void (*add)(const float* in, std::size_t count, float* out) noexcept;
};

}  // namespace huelex::nn

namespace huelex {
HUELEX_DECLARE_KERNELS(nn::ProductKernels, product_kernels)
HUELEX_DECLARE_KERNELS(nn::MapKernels, map_kernels)
HUELEX_DECLARE_KERNELS(nn::InputKernels, input_kernels)
HUELEX_DECLARE_KERNELS(nn::TrainingKernels, training_kernels)
}  // namespace huelex
