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
