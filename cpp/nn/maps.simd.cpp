// Resizing, Gaussian pooling and winner-take-most.
#include "nn/activation.hpp"
#include "simd/shuffle.hpp"

#define UNROLLED _Pragma("GCC unroll 16")

namespace huelex::HUELEX_ISA {
namespace {

using nn::Filter;
using nn::Resampling;
using Quad = float __attribute__((vector_size(16)));

HUELEX_INLINE F32 read(const float* from) { return load(from); }
HUELEX_INLINE F32 read(const std::uint8_t* from) { return to_float(load_widened(from)); }

template <int Vectors, class T>
HUELEX_INLINE void sum_rows(const T* in, std::ptrdiff_t stride, const float* weights,
                            std::size_t count, float* out) {
  F32 sums[Vectors] = {};
  for (std::size_t j = 0; j < count; ++j, in += stride) {
    const F32 weight = splat(weights[j]);
    UNROLLED for (int n = 0; n < Vectors; ++n) sums[n] =
        fma(read(in + n * kLanes), weight, sums[n]);
  }
  UNROLLED for (int n = 0; n < Vectors; ++n) store(out + n * kLanes, sums[n]);
}

// Row y of the filter down the columns, into the scratch row. Reads no more than the input.
template <class T>
void filter_down(const Resampling& r, std::size_t y) {
  const std::size_t length = r.in_width * r.depth, count = r.down.count;
  const T* in = static_cast<const T*>(r.in) + r.down.first[y] * r.in_stride;
  const float* weights = r.down.weights + y * count;
  if (length < kLanes) {
    for (std::size_t i = 0; i < length; ++i) {
      r.scratch[i] = 0;
      for (std::size_t j = 0; j < count; ++j) {
        r.scratch[i] += weights[j] * (in + static_cast<std::ptrdiff_t>(j) * r.in_stride)[i];
      }
    }
    return;
  }
  std::size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    sum_rows<4>(in + i, r.in_stride, weights, count, r.scratch + i);
  }
  for (; i < length; i += kLanes) {
    const std::size_t at = min(i, length - kLanes);
    sum_rows<1>(in + at, r.in_stride, weights, count, r.scratch + at);
  }
}

// Pixels of three or four floats, four floats at a time. A Count of 0 stands for any.
template <std::size_t Depth, std::size_t Count>
void filter_quads(const float* in, const Filter& f, float* out) {
  const std::size_t count = Count ? Count : f.count, outputs = f.outputs;
  const float* weights = f.weights;
  const std::int32_t* first = f.first;
  for (std::size_t x = 0; x < outputs; ++x, weights += count) {
    const float* from = in + first[x] * Depth;
    Quad sum = load<Quad>(from) * weights[0];
#pragma GCC unroll 4
    for (std::size_t j = 1; j < count; ++j) sum += load<Quad>(from + j * Depth) * weights[j];
    store(out + x * Depth, sum);
  }
}

void resize(const Resampling& r) noexcept {
  const std::size_t length = r.across.outputs * 3, count = r.across.count;
  const auto across = count == 2   ? filter_quads<3, 2>
                      : count == 3 ? filter_quads<3, 3>
                      : count == 4 ? filter_quads<3, 4>
                                   : filter_quads<3, 0>;
  float* row = r.scratch + r.in_width * 3 + kLanes;
  for (std::size_t y = 0; y < r.down.outputs; ++y) {
    filter_down<std::uint8_t>(r, y);
    across(r.scratch, r.across, row);
    std::uint8_t* out = static_cast<std::uint8_t*>(r.out) + y * r.out_stride;
    if (length < kLanes) {
      const I32 values = round_to_int(load(row));
      for (std::size_t i = 0; i < length; ++i) out[i] = values[i];
      continue;
    }
    for (std::size_t i = 0; i < length; i += kLanes) {
      const std::size_t at = min(i, length - kLanes);
      store_narrowed(out + at, round_to_int(load(row + at)));
    }
  }
}

void filter_across(const float* in, std::size_t depth, const Filter& f, float* out) {
  if (depth == 4) return filter_quads<4, 0>(in, f, out);
  for (std::size_t x = 0; x < f.outputs; ++x, out += depth) {
    const float *from = in + f.first[x] * depth, *weights = f.weights + x * f.count;
    if (depth == 1) {
      Quad sums{};
      std::size_t j = 0;
      for (; j + 4 <= f.count; j += 4) sums += load<Quad>(from + j) * load<Quad>(weights + j);
      float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      for (; j < f.count; ++j) sum += from[j] * weights[j];
      *out = sum;
      continue;
    }
    std::size_t i = 0;
    for (; i + 4 * kLanes <= depth; i += 4 * kLanes) {
      sum_rows<4>(from + i, depth, weights, f.count, out + i);
    }
    for (; i < depth; i += kLanes) sum_rows<1>(from + i, depth, weights, f.count, out + i);
  }
}

void blur(const Resampling& r, Activation activation) noexcept {
  const std::size_t length = r.across.outputs * r.depth;
  float* row = r.scratch + r.in_width * r.depth + kLanes;
  for (std::size_t y = 0; y < r.down.outputs; ++y) {
    filter_down<float>(r, y);
    filter_across(r.scratch, r.depth, r.across, row);
    float* out = static_cast<float*>(r.out) + y * r.out_stride;
    std::size_t i = 0;
    for (; i + kLanes <= length; i += kLanes) store(out + i, activate(load(row + i), activation));
    if (i < length) store_bytes(out + i, activate(load(row + i), activation), 4 * (length - i));
  }
}

HUELEX_INLINE F32 fires(F32 strength, F32 threshold) {
  return strength > threshold ? splat(1) : F32{};
}

void compete(float* maps, nn::Offsets pixels, std::size_t channels, nn::Competition c) noexcept {
  for (std::size_t m = 0; m < pixels.count; ++m) {
    float* pixel = maps + pixels.at[m];
    F32 most{};
    for (std::size_t i = 0; i < channels; i += kLanes) most = max(most, abs(load(pixel + i)));
    const F32 threshold = splat(c.gamma * reduce_max(most) + c.floor);
    for (std::size_t i = 0; i < channels; i += kLanes) {
      store(pixel + i, fires(abs(load(pixel + i)), threshold));
    }
  }
}

// Lanes hold pixels here: four filters would leave most of a vector of channels empty.
template <int Vectors>
HUELEX_INLINE void edge_pixels(const nn::Edges& e, const float* in, float* out) {
  F32 sums[Vectors][4] = {};
  const float *weights = e.weights, *opposite = in + (e.size - 1) * (e.in_stride + 1);
  for (std::size_t y = 0; y <= e.size / 2; ++y, in += e.in_stride, opposite -= e.in_stride) {
    for (std::size_t x = 0; x < (y < e.size / 2 ? e.size : e.size / 2);
         ++x, weights += nn::kChannelBlock) {
      UNROLLED for (int n = 0; n < Vectors; ++n) {
        const F32 difference = load(in + x + n * kLanes) - load(opposite - x + n * kLanes);
        UNROLLED for (int l = 0; l < 4; ++l) sums[n][l] = fma(difference, weights[l], sums[n][l]);
      }
    }
  }
  UNROLLED for (int n = 0; n < Vectors; ++n, out += 4 * kLanes) {
    F32 q[4];
    UNROLLED for (int l = 0; l < 4; ++l) q[l] = abs(sums[n][l]);
    const F32 most = max(max(q[0], q[1]), max(q[2], q[3]));
    const F32 threshold = most * e.competition.gamma + e.competition.floor;
    UNROLLED for (int l = 0; l < 4; ++l) q[l] = fires(q[l], threshold);
    const F32 even_low = zip<0>(q[0], q[2]), odd_low = zip<0>(q[1], q[3]);
    const F32 even_high = zip<1>(q[0], q[2]), odd_high = zip<1>(q[1], q[3]);
    store(out, zip<0>(even_low, odd_low));
    store(out + kLanes, zip<1>(even_low, odd_low));
    store(out + 2 * kLanes, zip<0>(even_high, odd_high));
    store(out + 3 * kLanes, zip<1>(even_high, odd_high));
  }
}

// Rows are written in order, so each overwrites what the one above spilled past its end.
void edges(const nn::Edges& e) noexcept {
  constexpr std::size_t kVectors = kRegisters / 8;
  for (std::size_t y = 0; y < e.height; ++y) {
    const float* in = e.in + y * e.in_stride;
    float* out = e.out + y * e.out_stride;
    std::size_t x = 0;
    for (; x + kVectors * kLanes <= e.width; x += kVectors * kLanes) {
      edge_pixels<kVectors>(e, in + x, out + 4 * x);
    }
    for (; x < e.width; x += kLanes) edge_pixels<1>(e, in + x, out + 4 * x);
  }
}

}  // namespace

const nn::MapKernels map_kernels_table{resize, blur, compete, edges};

}  // namespace huelex::HUELEX_ISA
