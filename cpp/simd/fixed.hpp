// 16-bit fixed-point arithmetic.
#pragma once

#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {

// a b / 2^15, rounded.
HUELEX_INLINE I16 multiply_q15(I16 a, I16 b) {
#if defined(HUELEX_X86)
  return (I16)HUELEX_X86(mulhrs_epi16)((NativeInt)a, (NativeInt)b);
#elif defined(__aarch64__)
  return vqrdmulhq_s16(a, b);
#else
  for (std::size_t i = 0; i < kBytes / 2; ++i) a[i] = (a[i] * b[i] + 0x4000) >> 15;
  return a;
#endif
}

// low half * `low` + high half * `high`, for the signed halves of each lane.
HUELEX_INLINE I32 weigh_halves(U32 v, std::int16_t low, std::int16_t high) {
#if defined(HUELEX_X86)
  const U32 weights = U32{} + (std::uint16_t(low) | std::uint32_t(std::uint16_t(high)) << 16);
  return (I32)HUELEX_X86(madd_epi16)((NativeInt)v, (NativeInt)weights);
#elif defined(__aarch64__)
  const I16 halves = (I16)v, weights{low, high, low, high, low, high, low, high};
  return vpaddq_s32(vmull_s16(vget_low_s16(halves), vget_low_s16(weights)),
                    vmull_high_s16(halves, weights));
#else
  return ((I32)(v << 16) >> 16) * low + ((I32)v >> 16) * high;
#endif
}

// low byte + high byte * `high`, for each pair of bytes. `high` is at most 127.
HUELEX_INLINE U16 weigh_pairs(U8 v, std::uint16_t high) {
#if defined(HUELEX_X86)
  const U16 weights = U16{} + std::uint16_t(1 | high << 8);
  return (U16)HUELEX_X86(maddubs_epi16)((NativeInt)v, (NativeInt)weights);
#else
  return ((U16)v & 255) + ((U16)v >> 8) * high;
#endif
}

// The sum of the four bytes of each lane.
HUELEX_INLINE U32 add_bytes(U8 v) {
#if defined(__aarch64__)
  return vpaddlq_u16(vpaddlq_u8(v));
#else
  return (U32)weigh_halves((U32)weigh_pairs(v, 1), 1, 1);
#endif
}

HUELEX_INLINE I16 add_saturating(I16 a, I16 b) {
#if defined(HUELEX_X86)
  return (I16)HUELEX_X86(adds_epi16)((NativeInt)a, (NativeInt)b);
#elif defined(__aarch64__)
  return vqaddq_s16(a, b);
#else
  for (std::size_t i = 0; i < kBytes / 2; ++i) a[i] = min(max(a[i] + b[i], -32768), 32767);
  return a;
#endif
}

// Clipped to 0 to 255. Each 16 bytes of the result come from 16 bytes of a, then of b.
HUELEX_INLINE U8 pack_in_groups(I16 a, I16 b) {
#if defined(HUELEX_X86)
  return (U8)HUELEX_X86(packus_epi16)((NativeInt)a, (NativeInt)b);
#elif defined(__aarch64__)
  return vcombine_u8(vqmovun_s16(a), vqmovun_s16(b));
#else
  U8 bytes;
  for (std::size_t i = 0; i < 16; ++i) bytes[i] = min(max<int>(i < 8 ? a[i] : b[i - 8], 0), 255);
  return bytes;
#endif
}

}  // namespace huelex::HUELEX_ISA
