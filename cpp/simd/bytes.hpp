// Arithmetic on unsigned bytes, and packing chosen lanes.
#pragma once

#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {

// (a + b + 1) / 2.
HUELEX_INLINE U8 average(U8 a, U8 b) {
#if defined(HUELEX_X86)
  return (U8)HUELEX_X86(avg_epu8)((NativeInt)a, (NativeInt)b);
#elif defined(__aarch64__)
  return vrhaddq_u8(a, b);
#else
  return (a | b) - ((a ^ b) >> 1);
#endif
}

// a - b, or 0 where b is greater.
HUELEX_INLINE U8 subtract_saturating(U8 a, U8 b) {
#if defined(HUELEX_X86)
  return (U8)HUELEX_X86(subs_epu8)((NativeInt)a, (NativeInt)b);
#elif defined(__aarch64__)
  return vqsubq_u8(a, b);
#else
  return max(a, b) - b;
#endif
}

HUELEX_INLINE U8 absolute_difference(U8 a, U8 b) {
#if defined(__aarch64__)
  return vabdq_u8(a, b);
#else
  return subtract_saturating(a, b) | subtract_saturating(b, a);
#endif
}

// |a - b| for signed bytes, or at least 127 where it is more.
HUELEX_INLINE U8 near_difference(I8 a, I8 b) {
#if defined(HUELEX_X86)
  return (U8)HUELEX_X86(abs_epi8)(HUELEX_X86(subs_epi8)((NativeInt)a, (NativeInt)b));
#elif defined(__aarch64__)
  return (U8)vabdq_s8(a, b);
#else
  return (U8)max(a, b) - (U8)min(a, b);
#endif
}

// The weighted sum of each pair of bytes. Weights are at most 127, and a pair's at most 128.
HUELEX_INLINE U16 weigh_bytes(U8 v, U8 weights) {
#if defined(HUELEX_X86)
  return (U16)HUELEX_X86(maddubs_epi16)((NativeInt)v, (NativeInt)weights);
#else
  return ((U16)v & 255) * ((U16)weights & 255) + ((U16)v >> 8) * ((U16)weights >> 8);
#endif
}

// The numbers of the lanes whose bits are set in `mask`, at the front, and then zeros.
HUELEX_INLINE U32 chosen_lanes(std::uint32_t mask) {
#if defined(__AVX512F__)
  return (U32)_mm512_maskz_compress_epi32(mask, (__m512i)iota());
#else
  struct Orders {
    std::uint8_t at[1 << kLanes][kLanes];
  };
  static constexpr Orders kOrders = [] {
    Orders orders{};
    for (std::size_t bits = 0; bits < 1 << kLanes; ++bits) {
      for (std::size_t lane = 0, n = 0; lane < kLanes; ++lane) {
        if (bits >> lane & 1) orders.at[bits][n++] = lane;
      }
    }
    return orders;
  }();
  return (U32)load_widened(kOrders.at[mask]);
#endif
}

// Those lanes of `v`, at the front. The others hold any lanes of `v`, or zero.
HUELEX_INLINE U32 compress(U32 v, std::uint32_t mask) {
#if defined(__AVX512F__)
  return (U32)_mm512_maskz_compress_epi32(mask, (__m512i)v);
#else
  return permute(v, (I32)chosen_lanes(mask));
#endif
}

}  // namespace huelex::HUELEX_ISA
