// Activations, and the loading and storing of tensors of either type. Only .simd.cpp files include
// this.
#pragma once

#include "nn/kernels.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"

#define UNROLLED _Pragma("GCC unroll 32")
#define ROLLED _Pragma("GCC unroll 1")

namespace huelex::HUELEX_ISA {

using nn::Activation;

HUELEX_INLINE F32 relu(F32 x) { return max(x, F32{}); }
HUELEX_INLINE F32 softsign(F32 x) { return x / (1.0f + abs(x)); }
HUELEX_INLINE F32 hard_sigmoid(F32 x) { return clamp(x + 3.0f, 0, 6) * (1.0f / 6); }

HUELEX_INLINE F32 activate_inline(F32 x, nn::Nonlinearity f) {
  switch (f.kind) {
    case Activation::relu:
      return relu(x);
    case Activation::softsign:
      return softsign(x);
    case Activation::tanh:
      return 1.0f - 2.0f / (1.0f + exp(x + x));
    case Activation::sigmoid:
      return sigmoid(x);
    case Activation::relu6:
      return clamp(x, 0, 6);
    case Activation::leaky_relu:
      return x > 0.0f ? x : x * f.slope;
    case Activation::silu:
      return x * sigmoid(x);
    case Activation::hard_sigmoid:
      return hard_sigmoid(x);
    case Activation::hard_swish:
      return x * hard_sigmoid(x);
    default:
      return x;
  }
}

// One copy of the costlier activations, which would bloat every kernel.
__attribute__((noinline)) inline F32 activate_rare(F32 x, nn::Nonlinearity f) noexcept {
  return activate_inline(x, f);
}

HUELEX_INLINE F32 activate(F32 x, nn::Nonlinearity f) {
  if (f.kind == Activation::none) return x;
  return f.kind == Activation::relu ? relu(x) : activate_rare(x, f);
}

HUELEX_INLINE I32 to_levels(F32 x, float min_level = 0) {
  return round_to_int(min(max(x, splat(min_level)), splat(nn::kMaxLevel)));
}

inline constexpr std::size_t kBlockVectors = nn::kChannelBlock / kLanes;

// Rounds one block of channels to levels, from min_level up, and stores it. No value may be past
// nn::kMaxUnclippedLevel.
HUELEX_INLINE void store_levels(std::uint8_t* to, const F32 (&x)[kBlockVectors], int min_level) {
  static_assert(nn::kMaxLevel == 127);
  I32 rounded[kBlockVectors];
  UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) rounded[n] = round_to_int(x[n]);
  store_clipped_16(to, rounded, min_level);
}

// The same for some whole blocks, side by side.
template <std::size_t Vectors>
HUELEX_INLINE void store_level_blocks(std::uint8_t* to, const F32 (&x)[Vectors], int min_level) {
#if defined(__AVX512F__)
  static_assert(Vectors <= 4);
  const auto pair = [&](std::size_t n) {
    return _mm512_packs_epi32((__m512i)round_to_int(x[min(n, Vectors - 1)]),
                              (__m512i)round_to_int(x[min(n + 1, Vectors - 1)]));
  };
  const __m512i first = pair(0), bytes = _mm512_packs_epi16(first, Vectors > 2 ? pair(2) : first);
  const U32 grouped = (U32)max((I8)bytes, I8{} + static_cast<std::int8_t>(min_level));
  const U32 levels = shuffle<pattern::ByVector>(grouped, grouped);
  if constexpr (Vectors == 3) return store_bytes(to, levels, 3 * kLanes);
  std::memcpy(to, &levels, Vectors * kLanes);
#else
  UNROLLED for (std::size_t first = 0; first < Vectors; first += kBlockVectors) {
    F32 block[kBlockVectors];
    UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) block[n] = x[first + n];
    store_levels(to + first * kLanes, block, min_level);
  }
#endif
}

// Reads a view as real numbers.
struct Loader {
  HUELEX_INLINE explicit Loader(const nn::View& view)
      : data(view.data), scale(view.quantization.scale), zero(view.quantization.zero_point) {}

  HUELEX_INLINE F32 operator()(std::size_t at) const {
    if (scale == 0) return load(static_cast<const float*>(data) + at);
    return to_float(load_widened(static_cast<const std::uint8_t*>(data) + at) - zero) * scale;
  }

  const void* data;
  float scale;
  int zero;
};

// Activates real numbers, and writes them as the target's type.
struct Storer {
  HUELEX_INLINE explicit Storer(const nn::Target& target)
      : data(target.view.data),
        nonlinearity(target.nonlinearity),
        int8(target.view.quantization.scale > 0),
        inverse(int8 ? 1 / target.view.quantization.scale : 0),
        zero(target.view.quantization.zero_point) {}

  HUELEX_INLINE void operator()(std::size_t at, F32 x) const {
    x = activate(x, nonlinearity);
    if (!int8) return store(static_cast<float*>(data) + at, x);
    store_narrowed(static_cast<std::uint8_t*>(data) + at, to_levels(x * inverse + zero));
  }

  // The same for the sums of a convolution's channels from `channel` on.
  HUELEX_INLINE void operator()(std::size_t at, F32 sums, const nn::Requantization& scaling,
                                std::size_t channel) const {
    if (scaling.multiplier) sums *= load(scaling.multiplier + channel);
    sums += load(scaling.bias + channel);
    if (!scaling.to_levels) return (*this)(at, sums);
    store_narrowed(static_cast<std::uint8_t*>(data) + at, to_levels(sums, scaling.min_level));
  }

  void* data;
  nn::Nonlinearity nonlinearity;
  bool int8;
  float inverse, zero;
};

}  // namespace huelex::HUELEX_ISA
