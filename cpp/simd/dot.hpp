// 8-bit dot products.
#pragma once

#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {

// Adds to each lane of `sum` the dot product of that lane's four bytes in `inputs` and `weights`.
// Inputs run from 0 to 127 and weights from -127 to 127, so no partial sum saturates and the
// inputs may be read as signed.
HUELEX_INLINE I32 dot4(I32 sum, I32 inputs, I32 weights) {
#if defined(__AVX512VNNI__)
  // Given the intrinsic, GCC 12 copies every accumulator to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
  return sum;
#elif defined(HUELEX_X86)
  const NativeInt pairs = HUELEX_X86(maddubs_epi16)((NativeInt)inputs, (NativeInt)weights);
  return sum + (I32)HUELEX_X86(madd_epi16)(pairs, HUELEX_X86(set1_epi16)(1));
#elif defined(__ARM_FEATURE_DOTPROD)
  return vdotq_s32(sum, (int8x16_t)inputs, (int8x16_t)weights);
#elif defined(__aarch64__)
  const int8x16_t a = (int8x16_t)inputs, b = (int8x16_t)weights;
  return vpadalq_s16(sum,
                     vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#else
  for (std::size_t i = 0; i < kBytes; ++i) sum[i / 4] += ((I8)inputs)[i] * ((I8)weights)[i];
  return sum;
#endif
}

}  // namespace huelex::HUELEX_ISA
