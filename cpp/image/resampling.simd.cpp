// Separable resampling: each row of the result is filtered down the columns, and then across.
#include "image/kernels.hpp"
#include "simd/vec.hpp"

#define UNROLLED _Pragma("GCC unroll 16")

namespace huelex::HUELEX_ISA {
namespace {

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
  const std::size_t length = r.in_width * r.channels, count = r.down.count;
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
template <std::size_t Channels, std::size_t Count>
void filter_quads(const float* in, const Filter& f, float* out) {
  const std::size_t count = Count ? Count : f.count, outputs = f.outputs;
  const float* weights = f.weights;
  const std::int32_t* first = f.first;
  for (std::size_t x = 0; x < outputs; ++x, weights += count) {
    const float* from = in + first[x] * Channels;
    Quad sum = load<Quad>(from) * weights[0];
#pragma GCC unroll 4
    for (std::size_t j = 1; j < count; ++j) sum += load<Quad>(from + j * Channels) * weights[j];
    store(out + x * Channels, sum);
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

void filter_across(const float* in, std::size_t channels, const Filter& f, float* out) {
  if (channels == 4) return filter_quads<4, 0>(in, f, out);
  for (std::size_t x = 0; x < f.outputs; ++x, out += channels) {
    const float *from = in + f.first[x] * channels, *weights = f.weights + x * f.count;
    if (channels == 1) {
      Quad sums{};
      std::size_t j = 0;
      for (; j + 4 <= f.count; j += 4) sums += load<Quad>(from + j) * load<Quad>(weights + j);
      float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      for (; j < f.count; ++j) sum += from[j] * weights[j];
      *out = sum;
      continue;
    }
    std::size_t i = 0;
    for (; i + 4 * kLanes <= channels; i += 4 * kLanes) {
      sum_rows<4>(from + i, channels, weights, f.count, out + i);
    }
    for (; i < channels; i += kLanes) sum_rows<1>(from + i, channels, weights, f.count, out + i);
  }
}

void blur(const Resampling& r) noexcept {
  const std::size_t length = r.across.outputs * r.channels;
  float* row = r.scratch + r.in_width * r.channels + kLanes;
  for (std::size_t y = 0; y < r.down.outputs; ++y) {
    filter_down<float>(r, y);
    filter_across(r.scratch, r.channels, r.across, row);
    float* out = static_cast<float*>(r.out) + y * r.out_stride;
    std::size_t i = 0;
    for (; i + kLanes <= length; i += kLanes) store(out + i, load(row + i));
    if (i < length) store_bytes(out + i, load(row + i), 4 * (length - i));
  }
}

}  // namespace

const ResamplingKernels resampling_kernels_table{resize, blur};

}  // namespace huelex::HUELEX_ISA
