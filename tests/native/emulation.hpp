// AVX-512 and AVX-VNNI in terms of AVX2, so that a processor without them can run their kernels'
// source. With HUELEX_EMULATE, CMake puts this file before each kernel, and defines EMULATE_feature
// in place of -mfeature. It is meant for Clang, which splits wide vectors well. An intrinsic that
// is missing here fails to compile.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

#define EMULATED static inline __attribute__((always_inline, unused))

namespace emulation {

// A vector as an array of its parts.
template <class Part, class V>
struct Parts {
  Part at[sizeof(V) / sizeof(Part)];
};

template <class Part, class V>
EMULATED Parts<Part, V> split(V v) {
  return __builtin_bit_cast(Parts<Part, V>, v);
}

// The vector whose part i is part(i).
template <class V, class Part, class Make>
EMULATED V generate(Make part) {
  Parts<Part, V> parts;
  for (unsigned i = 0; i < sizeof(V) / sizeof(Part); ++i) parts.at[i] = part(i);
  return __builtin_bit_cast(V, parts);
}

template <class Part>
EMULATED __m512i insert(__m512i v, Part part, unsigned place) {
  return generate<__m512i, Part>(
      [&](unsigned i) { return i == place ? part : split<Part>(v).at[i]; });
}

// The even and odd bytes are multiplied apart, so that nothing saturates.
EMULATED __m256i dpbusd(__m256i sum, __m256i a, __m256i b) {
  const __m256i even = _mm256_set1_epi16(0xff);
  return _mm256_add_epi32(
      _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_srli_epi16(a, 8), _mm256_srai_epi16(b, 8))),
      _mm256_madd_epi16(a & even, _mm256_srai_epi16(_mm256_slli_epi16(b, 8), 8)));
}

EMULATED __m256i dpwssd(__m256i sum, __m256i a, __m256i b) {
  return _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
}

// Exact in its first 14 bits, and no further.
EMULATED __m256 rsqrt14(__m256 x) {
  return (__m256)((__m256i)(1.0f / _mm256_sqrt_ps(x)) & _mm256_set1_epi32(-512));
}

// Folds the halves together, in the order of the compilers' own headers.
template <class Combine>
EMULATED float reduce(__m512 v, Combine combine) {
  for (int half = 8; half; half /= 2) {
    for (int i = 0; i < half; ++i) v[i] = combine(v[i], v[i + half]);
  }
  return v[0];
}

// Touches only the bytes of the mask.
static inline void copy_masked(void* to, const void* from, std::uint64_t mask) {
  for (; mask; mask &= mask - 1) {
    const int i = __builtin_ctzll(mask);
    static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
  }
}

}  // namespace emulation

#ifdef EMULATE_avxvnni
#define __AVXVNNI__ 1
#define _mm256_dpbusd_avx_epi32 emulation::dpbusd
#define _mm256_dpwssd_avx_epi32 emulation::dpwssd
#endif

#ifdef EMULATE_avx512f
#define __AVX512F__ 1

// In the kernels' own namespace, these hide the real intrinsics.
namespace huelex::HUELEX_ISA {

using emulation::generate, emulation::split;

#define BY_HALVES_AS(V, Half, name, half)                                                      \
  template <class... Rest>                                                                     \
  EMULATED V _mm512_##name(V first, Rest... rest) {                                            \
    return generate<V, Half>(                                                                  \
        [&](int i) { return half(split<Half>(first).at[i], split<Half>((V)rest).at[i]...); }); \
  }
#define INTEGERS(name) BY_HALVES_AS(__m512i, __m256i, name, _mm256_##name)
#define FLOATS(name) BY_HALVES_AS(__m512, __m256, name, _mm256_##name)

// clang-format off
INTEGERS(add_epi16) INTEGERS(adds_epi16) INTEGERS(avg_epu8) INTEGERS(subs_epu8)
INTEGERS(madd_epi16) INTEGERS(maddubs_epi16) INTEGERS(mulhrs_epi16) INTEGERS(mulhi_epu16)
INTEGERS(packus_epi16) INTEGERS(packs_epi16) INTEGERS(packus_epi32) INTEGERS(packs_epi32)
INTEGERS(shuffle_epi8) INTEGERS(sad_epu8) INTEGERS(subs_epi8) INTEGERS(abs_epi8)
FLOATS(fmadd_ps) FLOATS(min_ps) FLOATS(max_ps) FLOATS(sqrt_ps)
BY_HALVES_AS(__m512, __m256, rsqrt14_ps, emulation::rsqrt14)
#ifdef EMULATE_avx512vnni
#define __AVX512VNNI__ 1
BY_HALVES_AS(__m512i, __m256i, dpbusd_epi32, emulation::dpbusd)
BY_HALVES_AS(__m512i, __m256i, dpwssd_epi32, emulation::dpwssd)
#endif

EMULATED __m512i _mm512_cvtps_epi32(__m512 v) {
  // clang-format on
  return generate<__m512i, __m256i>(
      [&](int i) { return _mm256_cvtps_epi32(split<__m256>(v).at[i]); });
}
EMULATED __m512i _mm512_set1_epi8(char x) { return (__m512i)(__v64qi{} + x); }
EMULATED __m512i _mm512_set1_epi16(short x) { return (__m512i)(__v32hi{} + x); }
EMULATED __m512i _mm512_cvtepu8_epi16(__m256i v) {
  return (__m512i) __builtin_convertvector((__v32qu)v, __v32hi);
}
EMULATED __m512i _mm512_cvtepu8_epi32(__m128i v) {
  return (__m512i) __builtin_convertvector((__v16qu)v, __v16si);
}
EMULATED __m128i _mm512_cvtepi32_epi8(__m512i v) {
  return (__m128i) __builtin_convertvector((__v16si)v, __v16qi);
}

// What a cast leaves undefined is all ones here.
EMULATED __m512i _mm512_castsi128_si512(__m128i v) { return emulation::insert(~__m512i{}, v, 0); }
EMULATED __m512i _mm512_castsi256_si512(__m256i v) { return emulation::insert(~__m512i{}, v, 0); }
EMULATED __m128i _mm512_castsi512_si128(__m512i v) { return split<__m128i>(v).at[0]; }
#undef _mm512_inserti32x4
#undef _mm512_inserti64x4
#undef _mm512_extracti32x4_epi32
#define _mm512_inserti32x4 emulation::insert<__m128i>
#define _mm512_inserti64x4 emulation::insert<__m256i>
#define _mm512_extracti32x4_epi32(v, place) emulation::split<__m128i>(v).at[place]

EMULATED __mmask64 _mm512_movepi8_mask(__m512i v) {
  return generate<__mmask64, int>(
      [&](int i) { return _mm256_movemask_epi8(split<__m256i>(v).at[i]); });
}
#undef _mm512_cmpeq_epi8_mask
#define _mm512_cmpeq_epi8_mask(a, b) _mm512_movepi8_mask((__m512i)((__v64qi)(a) == (__v64qi)(b)))
EMULATED __mmask16 _mm512_test_epi32_mask(__m512i a, __m512i b) {
  return _mm_movemask_epi8(_mm512_cvtepi32_epi8((__m512i)((__v16si)(a & b) != 0)));
}

EMULATED __m512i _mm512_maskz_loadu_epi8(__mmask64 mask, const void* from) {
  __m512i v{};
  emulation::copy_masked(&v, from, mask);
  return v;
}
EMULATED void _mm512_mask_storeu_epi8(void* to, __mmask64 mask, __m512i v) {
  emulation::copy_masked(to, &v, mask);
}
EMULATED __m512i _mm512_maskz_compress_epi32(__mmask16 mask, __m512i v) {
  __v16si packed{};
  for (int n = 0; mask; mask &= mask - 1) packed[n++] = ((__v16si)v)[__builtin_ctz(mask)];
  return (__m512i)packed;
}
EMULATED __m512i _mm512_permutexvar_epi32(__m512i index, __m512i v) {
  const auto from = split<int>(v), places = split<int>(index);
  return generate<__m512i, int>([&](int i) { return from.at[places.at[i] & 15]; });
}

EMULATED float _mm512_reduce_add_ps(__m512 v) {
  return emulation::reduce(v, [](float a, float b) { return a + b; });
}
EMULATED float _mm512_reduce_max_ps(__m512 v) {
  return emulation::reduce(v, [](float a, float b) { return a > b ? a : b; });
}

#ifdef EMULATE_avx512vbmi
#define __AVX512VBMI__ 1
__attribute__((unused)) static __m512i _mm512_maskz_permutexvar_epi8(__mmask64 mask, __m512i index,
                                                                     __m512i v) {
  const auto from = split<char>(v), places = split<char>(index);
  return generate<__m512i, char>(
      [&](int i) { return mask >> i & 1 ? from.at[places.at[i] & 63] : 0; });
}
#endif

}  // namespace huelex::HUELEX_ISA
#endif
