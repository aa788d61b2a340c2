// Integer dot products.
#pragma once

#include "simd/vec.hpp"

// Given the VNNI intrinsics, GCC 12 copies every accumulator to another register and back.
#if defined(__AVX512VNNI__) && defined(__clang__)
#define HUELEX_VNNI(name, sum, a, b) \
  sum = (decltype(+sum))_mm512_##name##_epi32((__m512i)sum, (__m512i)a, (__m512i)b)
#elif defined(__AVX512VNNI__)
#define HUELEX_VNNI(name, sum, a, b) asm("vp" #name " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#elif defined(__AVXVNNI__) && !defined(__AVX512F__) && defined(__clang__)
#define HUELEX_VNNI(name, sum, a, b) \
  sum = (decltype(+sum))_mm256_##name##_avx_epi32((__m256i)sum, (__m256i)a, (__m256i)b)
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
#define HUELEX_VNNI(name, sum, a, b) \
  asm("%{vex%} vp" #name " %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b))
#endif

namespace huelex::HUELEX_ISA {

#if defined(__aarch64__)
// Arm can multiply by one lane of a register, and loads that more cheaply than a broadcast.
HUELEX_INLINE I32 load_first_lane(const void* from) {
  using Word = float __attribute__((may_alias, aligned(1)));
  I32 v;
  asm("ldr %s0, %1" : "=w"(v) : "m"(*static_cast<const Word*>(from)));
  return v;
}
#endif

// Four bytes, as the inputs of every lane in dot4 and NarrowSums.
HUELEX_INLINE I32 load_quad(const void* from) {
#if defined(__ARM_FEATURE_DOTPROD)
  return load_first_lane(from);
#else
  return load<std::int32_t>(from) - I32{};
#endif
}

// Adds to each lane of `sum` the dot product of a quad and that lane's four bytes in `weights`.
// Inputs run from 0 to 127 and weights from -127 to 127, so no partial sum saturates and the
// inputs may be read as signed.
HUELEX_INLINE I32 dot4(I32 sum, I32 quad, I32 weights) {
#if defined(HUELEX_VNNI)
  HUELEX_VNNI(dpbusd, sum, quad, weights);
  return sum;
#elif defined(HUELEX_X86)
  const NativeInt pairs = HUELEX_X86(maddubs_epi16)((NativeInt)quad, (NativeInt)weights);
  return sum + (I32)HUELEX_X86(madd_epi16)(pairs, HUELEX_X86(set1_epi16)(1));
#elif defined(__ARM_FEATURE_DOTPROD)
  return vdotq_laneq_s32(sum, (int8x16_t)weights, (int8x16_t)quad, 0);
#elif defined(__aarch64__)
  const int8x16_t a = (int8x16_t)quad, b = (int8x16_t)weights;
  return vpadalq_s16(sum,
                     vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#else
  for (std::size_t i = 0; i < kBytes; ++i) sum[i / 4] += ((I8)quad)[i] * ((I8)weights)[i];
  return sum;
#endif
}

// Without an instruction for dot4, its 16-bit sums must be widened, which costs as much as the
// products. With NarrowSums, several dot4 share that step.
#if defined(HUELEX_VNNI) || defined(__ARM_FEATURE_DOTPROD)
inline constexpr bool kHasDot4 = true;
#else
inline constexpr bool kHasDot4 = false;
#endif

// Sums of dot4 in which each 16-bit half of a lane holds its own two bytes' products, modulo 2^16.
// `widened` adds `shifts` to the halves, which must make them right as int16, and then joins them.
#if defined(__aarch64__)
struct NarrowSums {
  HUELEX_INLINE void start(I32 quad, I32 weights) {
    const int8x16_t a = (int8x16_t)quad, b = (int8x16_t)weights;
    low = vmull_s8(vget_low_s8(a), vget_low_s8(b)), high = vmull_high_s8(a, b);
  }
  HUELEX_INLINE void add(I32 quad, I32 weights) {
    const int8x16_t a = (int8x16_t)quad, b = (int8x16_t)weights;
    low = vmlal_s8(low, vget_low_s8(a), vget_low_s8(b)), high = vmlal_high_s8(high, a, b);
  }
  HUELEX_INLINE I32 widened(I32 sum, U16 shifts) const {
    return vpadalq_s16(sum, (I16)((U16)vpaddq_s16(low, high) + shifts));
  }

  int16x8_t low, high;
};
#else
struct NarrowSums {
  HUELEX_INLINE void start(I32 quad, I32 weights) {
#if defined(HUELEX_X86)
    halves = (U16)HUELEX_X86(maddubs_epi16)((NativeInt)quad, (NativeInt)weights);
#else
    const I8 a = (I8)quad, b = (I8)weights;
    halves = U16{};
    for (std::size_t i = 0; i < kBytes; ++i) halves[i / 2] += a[i] * b[i];
#endif
  }
  HUELEX_INLINE void add(I32 quad, I32 weights) {
    NarrowSums next;
    next.start(quad, weights);
    halves += next.halves;
  }
  HUELEX_INLINE I32 widened(I32 sum, U16 shifts) const {
    const I16 exact = (I16)(halves + shifts);
#if defined(HUELEX_X86)
    return sum + (I32)HUELEX_X86(madd_epi16)((NativeInt)exact, HUELEX_X86(set1_epi16)(1));
#else
    for (std::size_t i = 0; i < kBytes / 2; ++i) sum[i / 2] += exact[i];
    return sum;
#endif
  }

  U16 halves;
};
#endif

// Two int16, as the inputs of every lane in dot2.
HUELEX_INLINE U32 load_pair(const void* from) {
#if defined(__aarch64__)
  return (U32)load_first_lane(from);
#else
  return load<std::uint32_t>(from) - U32{};
#endif
}

// Two int16 for each lane of each vector, arranged as dot2 takes them.
template <std::size_t Count>
HUELEX_INLINE void load_pair_weights(const char* from, U32 (&weights)[Count]) {
#if defined(__aarch64__)
#pragma GCC unroll 2
  for (std::size_t n = 0; n < Count; n += 2) {
    const int16x8x2_t split = vld2q_s16(reinterpret_cast<const std::int16_t*>(from + n * kBytes));
    weights[n] = (U32)split.val[0], weights[n + 1] = (U32)split.val[1];
  }
#else
#pragma GCC unroll 4
  for (std::size_t n = 0; n < Count; ++n) weights[n] = load<U32>(from + n * kBytes);
#endif
}

// Adds to each lane of sums[n] the dot product of a pair and that lane's weights, modulo 2^32. No
// value may be -32768.
template <std::size_t Count>
HUELEX_INLINE void dot2(U32 (&sums)[Count], U32 pair, const U32 (&weights)[Count]) {
#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(HUELEX_VNNI)
  // Two products before their two additions spread best over the vector pipes. Given intrinsics,
  // GCC regroups an unrolled loop's sums and runs out of registers.
  static_assert(Count == 2);
  U32 product;
  asm volatile("vpmaddwd %4, %2, %3\n vpmaddwd %5, %2, %2\n vpaddd %3, %0, %0\n vpaddd %2, %1, %1"
               : "+x"(sums[0]), "+x"(sums[1]), "+x"(pair), "=&x"(product)
               : "x"(weights[0]), "x"(weights[1]));
#elif defined(__aarch64__)
#pragma GCC unroll 2
  for (std::size_t n = 0; n < Count; n += 2) {
    // Given intrinsics, GCC moves all loads to the front and runs out of registers.
    asm volatile(
        "smlal %0.4s, %2.4h, %4.h[0]\n smlal2 %1.4s, %2.8h, %4.h[0]\n"
        "smlal %0.4s, %3.4h, %4.h[1]\n smlal2 %1.4s, %3.8h, %4.h[1]"
        : "+&w"(sums[n]), "+&w"(sums[n + 1])
        : "w"(weights[n]), "w"(weights[n + 1]), "x"(pair));
  }
#else
#pragma GCC unroll 4
  for (std::size_t n = 0; n < Count; ++n) {
#if defined(HUELEX_VNNI)
    HUELEX_VNNI(dpwssd, sums[n], pair, weights[n]);
#elif defined(HUELEX_X86)
    sums[n] += (U32)HUELEX_X86(madd_epi16)((NativeInt)pair, (NativeInt)weights[n]);
#ifndef __clang__
    asm("" : "+v"(sums[n]));  // as above
#endif
#else
    const I16 a = (I16)pair, b = (I16)weights[n];
    for (std::size_t i = 0; i < kBytes / 2; ++i) sums[n][i / 2] += a[i] * b[i];
#endif
  }
#endif
}

// The same for sums that start at 0.
template <std::size_t Count>
HUELEX_INLINE void start_dot2(U32 (&sums)[Count], U32 pair, const U32 (&weights)[Count]) {
#pragma GCC unroll 4
  for (std::size_t n = 0; n < Count; ++n) {
#if defined(HUELEX_X86)
    sums[n] = (U32)HUELEX_X86(madd_epi16)((NativeInt)pair, (NativeInt)weights[n]);
#else
    sums[n] = U32{};
#endif
  }
#if !defined(HUELEX_X86)
  dot2(sums, pair, weights);
#endif
}

// The time of a multiply-add by dot2, over that of the fastest 8-bit one. These are ratios of
// instruction counts.
#if defined(__ARM_FEATURE_DOTPROD)
inline constexpr float kDot2Cost = 4;
#else
inline constexpr float kDot2Cost = kHasDot4 ? 2 : 5.0f / 3;
#endif

}  // namespace huelex::HUELEX_ISA
