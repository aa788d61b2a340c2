// Integer dot products.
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

// Without an instruction for dot4, x86 widens each product's 16-bit sums, which costs as much as
// the product. Two products can share that step.
#if defined(HUELEX_X86) && !defined(__AVX512VNNI__)
inline constexpr bool kPairsShareWidening = true;
#else
inline constexpr bool kPairsShareWidening = false;
#endif

// Two dot4. For each 16-bit half of a lane, the four products must add up to an int16.
HUELEX_INLINE I32 dot4_pair(I32 sum, I32 inputs0, I32 weights0, I32 inputs1, I32 weights1) {
#if defined(HUELEX_X86) && !defined(__AVX512VNNI__)
  const NativeInt halves =
      HUELEX_X86(add_epi16)(HUELEX_X86(maddubs_epi16)((NativeInt)inputs0, (NativeInt)weights0),
                            HUELEX_X86(maddubs_epi16)((NativeInt)inputs1, (NativeInt)weights1));
  return sum + (I32)HUELEX_X86(madd_epi16)(halves, HUELEX_X86(set1_epi16)(1));
#else
  return dot4(dot4(sum, inputs0, weights0), inputs1, weights1);
#endif
}

// Adds to each lane of sums[n] the dot product of that lane's two int16 in `inputs` and weights[n],
// modulo 2^32. No value may be -32768.
template <std::size_t Count>
HUELEX_INLINE void dot2(U32 (&sums)[Count], U32 inputs, const U32 (&weights)[Count]) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  // Two products before their two additions spread best over the vector pipes. Given intrinsics,
  // GCC regroups an unrolled loop's sums and runs out of registers.
  static_assert(Count == 2);
  U32 product;
  asm volatile("vpmaddwd %4, %2, %3\n vpmaddwd %5, %2, %2\n vpaddd %3, %0, %0\n vpaddd %2, %1, %1"
               : "+x"(sums[0]), "+x"(sums[1]), "+x"(inputs), "=&x"(product)
               : "x"(weights[0]), "x"(weights[1]));
#else
#pragma GCC unroll 4
  for (std::size_t n = 0; n < Count; ++n) {
#if defined(__AVX512VNNI__)
    asm("vpdpwssd %2, %1, %0" : "+v"(sums[n]) : "v"(inputs), "v"(weights[n]));
#elif defined(HUELEX_X86)
    sums[n] += (U32)HUELEX_X86(madd_epi16)((NativeInt)inputs, (NativeInt)weights[n]);
    asm("" : "+x"(sums[n]));
#elif defined(__aarch64__)
    const int16x8_t a = (int16x8_t)inputs, b = (int16x8_t)weights[n];
    sums[n] += (U32)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
    const I16 a = (I16)inputs, b = (I16)weights[n];
    for (std::size_t i = 0; i < kBytes / 2; ++i) sums[n][i / 2] += a[i] * b[i];
#endif
  }
#endif
}

// The time of a multiply-add by dot2, over that of the fastest 8-bit one.
#if defined(__ARM_FEATURE_DOTPROD)
inline constexpr float kDot2Cost = 8;
#else
inline constexpr float kDot2Cost = kPairsShareWidening ? 4.0f / 3 : 2;
#endif

}  // namespace huelex::HUELEX_ISA
