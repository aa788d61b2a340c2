// Vectors of the native width. Arithmetic, comparisons, `?:` and indexing come from the compiler's
// vector extensions; this file adds what they lack. Only .simd.cpp files include it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__AVX2__)
// GCC 12 warns about the deliberately undefined operands inside its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__SSE4_2__)
#include <nmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define HUELEX_INLINE inline __attribute__((always_inline))

namespace huelex::HUELEX_ISA {

#if defined(__AVX512F__)
inline constexpr std::size_t kBytes = 64, kRegisters = 32;
#define HUELEX_X86(name) _mm512_##name
using NativeInt = __m512i;
#elif defined(__AVX2__)
inline constexpr std::size_t kBytes = 32, kRegisters = 16;
#define HUELEX_X86(name) _mm256_##name
using NativeInt = __m256i;
#elif defined(__SSE4_2__)
inline constexpr std::size_t kBytes = 16, kRegisters = 16;
#define HUELEX_X86(name) _mm_##name
using NativeInt = __m128i;
#else
inline constexpr std::size_t kBytes = 16, kRegisters = 32;
#endif
inline constexpr std::size_t kLanes = kBytes / 4;

using F32 = float __attribute__((vector_size(kBytes)));
using I32 = std::int32_t __attribute__((vector_size(kBytes)));
using U32 = std::uint32_t __attribute__((vector_size(kBytes)));
using I16 = std::int16_t __attribute__((vector_size(kBytes)));
using U16 = std::uint16_t __attribute__((vector_size(kBytes)));
using I8 = std::int8_t __attribute__((vector_size(kBytes)));
using U8 = std::uint8_t __attribute__((vector_size(kBytes)));

// Loads and stores need no alignment.
template <class V = F32>
HUELEX_INLINE V load(const void* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class V>
HUELEX_INLINE void store(void* to, V v) {
  std::memcpy(to, &v, sizeof v);
}

// Touch only the first `bytes` bytes, at most kBytes. The rest of a load is zero.
template <class V = F32>
HUELEX_INLINE V load_bytes(const void* from, std::size_t bytes) {
#if defined(__AVX512F__)
  return (V)_mm512_maskz_loadu_epi8(_bzhi_u64(~0ull, bytes), from);
#else
  if (bytes == sizeof(V)) return load<V>(from);
  V v{};
  std::memcpy(&v, from, bytes);
  return v;
#endif
}

template <class V>
HUELEX_INLINE void store_bytes(void* to, V v, std::size_t bytes) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ull, bytes), (__m512i)v);
#else
  if (bytes == sizeof(V)) return store(to, v);
  if (bytes == sizeof(V) / 4 * 3) return void(std::memcpy(to, &v, sizeof(V) / 4 * 3));  // RGB
  std::memcpy(to, &v, bytes);
#endif
}

// The same value. GCC would put off each step of a chain until its end, and run out of registers.
template <class V>
HUELEX_INLINE V computed_here(V v) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  asm volatile("" : "+x"(v));
#endif
  return v;
}

// x - 0 is x for every x, so the compiler makes this a plain broadcast.
HUELEX_INLINE F32 splat(float x) { return x - F32{}; }

// 0, 1, 2, ...
template <class V = I32>
HUELEX_INLINE V iota() {
  V v{};
#pragma GCC unroll 64
  for (std::size_t i = 0; i < sizeof(V) / sizeof(v[0]); ++i) v[i] = i;
  return v;
}

// For scalars and vectors. With a NaN on either side the result is `b`.
template <class V>
HUELEX_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
HUELEX_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

#if defined(HUELEX_X86)
HUELEX_INLINE F32 min(F32 a, F32 b) { return HUELEX_X86(min_ps)(a, b); }
HUELEX_INLINE F32 max(F32 a, F32 b) { return HUELEX_X86(max_ps)(a, b); }
#endif

// Keeps NaN.
HUELEX_INLINE F32 clamp(F32 x, float low, float high) {
#if defined(__aarch64__)
  return vminq_f32(vmaxq_f32(x, splat(low)), splat(high));
#else
  return min(splat(high), max(splat(low), x));
#endif
}

HUELEX_INLINE F32 abs(F32 x) { return (F32)((U32)x & 0x7fffffffu); }

// a b + c, fused where the instruction set can.
HUELEX_INLINE F32 fma(F32 a, F32 b, F32 c) {
#if defined(__FMA__)
  return HUELEX_X86(fmadd_ps)(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}
HUELEX_INLINE F32 fma(F32 a, float b, F32 c) { return fma(a, splat(b), c); }
HUELEX_INLINE F32 fma(F32 a, F32 b, float c) { return fma(a, b, splat(c)); }
HUELEX_INLINE F32 fma(F32 a, float b, float c) { return fma(a, splat(b), splat(c)); }

HUELEX_INLINE F32 sqrt(F32 x) {
#if defined(HUELEX_X86)
  return HUELEX_X86(sqrt_ps)(x);
#elif defined(__aarch64__)
  return vsqrtq_f32(x);
#else
  for (std::size_t i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
  return x;
#endif
}

// 1 / sqrt(x) to at least 11 bits, so that one Newton step gives nearly full precision.
HUELEX_INLINE F32 rsqrt_estimate(F32 x) {
#if defined(__AVX512F__)
  return _mm512_rsqrt14_ps(x);
#elif defined(HUELEX_X86)
  return HUELEX_X86(rsqrt_ps)(x);
#elif defined(__aarch64__)
  const F32 r = vrsqrteq_f32(x);
  return r * (F32)vrsqrtsq_f32(x * r, r);
#else
  return 1.0f / sqrt(x);
#endif
}

HUELEX_INLINE F32 to_float(I32 x) { return __builtin_convertvector(x, F32); }
HUELEX_INLINE F32 to_float(U32 x) { return to_float((I32)x); }  // below 2^31

// To the nearest integer, ties to even.
HUELEX_INLINE I32 round_to_int(F32 x) {
#if defined(HUELEX_X86)
  return (I32)HUELEX_X86(cvtps_epi32)(x);
#elif defined(__aarch64__)
  return vcvtnq_s32_f32(x);
#else
  for (std::size_t i = 0; i < kLanes; ++i) x[i] = __builtin_rintf(x[i]);
  return __builtin_convertvector(x, I32);
#endif
}

// Whether any bit is set; for the result of a comparison, whether any lane is true.
template <class V>
HUELEX_INLINE bool any(V v) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask((__m512i)v, (__m512i)v) != 0;
#elif defined(__AVX2__)
  return !_mm256_testz_si256((__m256i)v, (__m256i)v);
#elif defined(__SSE4_2__)
  return !_mm_testz_si128((__m128i)v, (__m128i)v);
#elif defined(__aarch64__)
  return vmaxvq_u32((uint32x4_t)v) != 0;
#else
  const U32 bits = (U32)v;
  return (bits[0] | bits[1] | bits[2] | bits[3]) != 0;
#endif
}

// Bit i is set where byte i equals `value`.
HUELEX_INLINE std::uint64_t find_bytes(U8 v, std::uint8_t value) {
#if defined(__AVX512F__)
  return _mm512_cmpeq_epi8_mask((__m512i)v, _mm512_set1_epi8(value));
#elif defined(HUELEX_X86)
  return static_cast<std::uint32_t>(HUELEX_X86(movemask_epi8)((NativeInt)(v == value)));
#elif defined(__aarch64__)
  const U8 bits = (U8)(v == value) & (U8)vdupq_n_u64(0x8040201008040201);
  return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
#else
  using U64 = std::uint64_t __attribute__((vector_size(kBytes)));
  const U64 halves = ((U64)(v == value) & 0x8040201008040201) * 0x0101010101010101 >> 56;
  return halves[0] | halves[1] << 8;
#endif
}

HUELEX_INLINE float reduce_sum(F32 v) {
#if defined(__AVX512F__)
  return _mm512_reduce_add_ps(v);
#elif defined(__AVX2__)
  const __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
  return (half[0] + half[2]) + (half[1] + half[3]);
#else
  return (v[0] + v[2]) + (v[1] + v[3]);
#endif
}

HUELEX_INLINE float reduce_max(F32 v) {
#if defined(__AVX512F__)
  return _mm512_reduce_max_ps(v);
#else
  float most = v[0];
  for (std::size_t i = 1; i < kLanes; ++i) most = max(most, v[i]);
  return most;
#endif
}

// kLanes bytes, one to a lane.
HUELEX_INLINE I32 load_widened(const std::uint8_t* from) {
#if defined(__AVX512F__)
  return (I32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i*)from));
#elif defined(__AVX2__)
  return (I32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)from));
#elif defined(__SSE4_2__)
  return (I32)_mm_cvtepu8_epi32(_mm_cvtsi32_si128(load<int>(from)));
#elif defined(__aarch64__)
  const uint8x8_t bytes = (uint8x8_t)vdup_n_u32(load<std::uint32_t>(from));
  return (I32)vmovl_u16(vget_low_u16(vmovl_u8(bytes)));
#else
  using Bytes = std::uint8_t __attribute__((vector_size(kLanes)));
  return __builtin_convertvector(load<Bytes>(from), I32);
#endif
}

// Writes kLanes bytes from lanes that hold 0 to 255.
HUELEX_INLINE void store_narrowed(std::uint8_t* to, I32 v) {
#if defined(__AVX512F__)
  __m128i bytes = _mm512_cvtepi32_epi8((__m512i)v);
  asm("" : "+v"(bytes));  // the form of this instruction that stores is much slower
  store(to, bytes);
#elif defined(__AVX2__)
  const __m128i words =
      _mm_packs_epi32(_mm256_castsi256_si128((__m256i)v), _mm256_extracti128_si256((__m256i)v, 1));
  _mm_storel_epi64((__m128i*)to, _mm_packus_epi16(words, words));
#elif defined(__SSE4_2__)
  const __m128i words = _mm_packs_epi32((__m128i)v, (__m128i)v);
  store(to, _mm_cvtsi128_si32(_mm_packus_epi16(words, words)));
#elif defined(__aarch64__)
  const uint8x16_t halves = vuzp1q_u8((uint8x16_t)v, (uint8x16_t)v);
  store(to, ((U32)vuzp1q_u8(halves, halves))[0]);
#else
  using Bytes = std::uint8_t __attribute__((vector_size(kLanes)));
  store(to, __builtin_convertvector(v, Bytes));
#endif
}

// The same for 16 bytes.
HUELEX_INLINE void store_narrowed_16(std::uint8_t* to, const I32 (&v)[16 / kLanes]) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const __m256i words = _mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]);
  const __m128i bytes =
      _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  store(to, _mm_shuffle_epi32(bytes, 0xd8));
#elif defined(__aarch64__)
  store(to, vuzp1q_u8(vuzp1q_u8((U8)v[0], (U8)v[1]), vuzp1q_u8((U8)v[2], (U8)v[3])));
#else
  for (std::size_t n = 0; n < 16 / kLanes; ++n) store_narrowed(to + n * kLanes, v[n]);
#endif
}

// The same for any lanes, which are clipped to the range from `low` (0 or more) to 127.
HUELEX_INLINE void store_clipped_16(std::uint8_t* to, const I32 (&v)[16 / kLanes], int low) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const __m256i words = _mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]);
  const __m128i bytes =
      _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  store(to, _mm_shuffle_epi32(_mm_max_epi8(bytes, _mm_set1_epi8(low)), 0xd8));
#elif defined(__aarch64__)
  const int16x8_t first = vqmovn_high_s32(vqmovn_s32(v[0]), v[1]),
                  second = vqmovn_high_s32(vqmovn_s32(v[2]), v[3]);
  store(to, vmaxq_s8(vqmovn_high_s16(vqmovn_s16(first), second), vdupq_n_s8(low)));
#else
  for (std::size_t n = 0; n < 16 / kLanes; ++n)
    store_narrowed(to + n * kLanes, min(max(v[n], low - I32{}), 127 - I32{}));
#endif
}

// kBytes / 2 bytes, one to a 16-bit lane.
HUELEX_INLINE I16 load_widened_16(const std::uint8_t* from) {
#if defined(__AVX512F__)
  return (I16)_mm512_cvtepu8_epi16(load<__m256i>(from));
#elif defined(__AVX2__)
  return (I16)_mm256_cvtepu8_epi16(load<__m128i>(from));
#elif defined(__SSE4_2__)
  return (I16)_mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i*)from));
#elif defined(__aarch64__)
  return (I16)vmovl_u8(vld1_u8(from));
#else
  using Bytes = std::uint8_t __attribute__((vector_size(kBytes / 2)));
  return __builtin_convertvector(load<Bytes>(from), I16);
#endif
}

}  // namespace huelex::HUELEX_ISA
