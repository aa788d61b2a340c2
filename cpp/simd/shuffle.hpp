// Moving values between lanes. A "group" is 16 bytes: the reach of a byte shuffle on most targets.
#pragma once

#include <utility>

#include "simd/fixed.hpp"

namespace huelex::HUELEX_ISA {

inline constexpr std::size_t kGroups = kBytes / 16;

// Element i of the result is element Index::at(i) of a followed by b.
template <class Index, class V, std::size_t... i>
HUELEX_INLINE V shuffle(V a, V b, std::index_sequence<i...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Index::at(i)...);
#else
  return __builtin_shuffle(a, b, decltype(a == b){Index::at(i)...});
#endif
}

template <class Index, class V>
HUELEX_INLINE V shuffle(V a, V b) {
  return shuffle<Index>(a, b, std::make_index_sequence<sizeof(V) / sizeof(a[0])>{});
}

namespace pattern {

// Interleaves the low or high halves of each run of `span` elements, among `count`.
template <int count, int span, int high>
struct Zip {
  static constexpr int at(int i) {
    return i / span * span + high * span / 2 + i % span / 2 + i % 2 * count;
  }
};

template <int count, int odd>
struct Unzip {
  static constexpr int at(int i) { return 2 * i + odd; }
};

// Three vectors of triples hold each channel exactly once at each lane position, because kLanes
// is no multiple of 3. So two blends collect a channel, and one permutation orders it.
template <int channel, int vector>
struct TakeChannel {
  static constexpr int at(int i) { return (vector * kLanes + i) % 3 == channel ? kLanes + i : i; }
};

template <int channel>
struct Order {
  static constexpr int at(int i) { return (3 * i + channel) % kLanes; }
};

template <int channel>
struct Scatter {
  static constexpr int at(int i) {
    int from = 0;
    while (Order<channel>::at(from) != i) ++from;
    return from;
  }
};

struct ByGroup {
  static constexpr int at(int i) { return i % 4 * kGroups + i / 4; }
};

struct ByVector {
  static constexpr int at(int i) { return i % kGroups * 4 + i / kGroups; }
};

struct DropFourth {
  static constexpr int at(int i) { return (i / 3 * 4 + i % 3) % kBytes; }
};

struct DropFourthLanes {
  static constexpr int at(int i) { return i < 6 ? i / 3 * 4 + i % 3 : 6; }
};

}  // namespace pattern

template <int high>
HUELEX_INLINE F32 zip(F32 a, F32 b) {
  return shuffle<pattern::Zip<kLanes, kLanes, high>>(a, b);
}

// The even or odd elements of a, then of b.
template <int odd, class V>
HUELEX_INLINE V unzip(V a, V b) {
  return shuffle<pattern::Unzip<sizeof(V) / sizeof(a[0]), odd>>(a, b);
}

template <int high, class V>
HUELEX_INLINE V zip_in_groups(V a, V b) {
  return shuffle<pattern::Zip<kBytes / sizeof(a[0]), 16 / sizeof(a[0]), high>>(a, b);
}

// Reorders runs of four bytes so that two rounds of zip_in_groups leave them in their first order.
HUELEX_INLINE U8 ready_for_zips(U8 v) { return (U8)shuffle<pattern::ByGroup>((U32)v, (U32)v); }

// The lanes of four vectors as the bytes of one. Each lane holds an int16 with zeros above it,
// which is clipped to 0 to 255.
HUELEX_INLINE U8 narrowed(const U32 (&v)[4]) {
  const U32 grouped = (U32)pack_in_groups((I16)pack_in_groups((I16)v[0], (I16)v[1]),
                                          (I16)pack_in_groups((I16)v[2], (I16)v[3]));
  return (U8)shuffle<pattern::ByVector>(grouped, grouped);
}

// Each byte of the first half twice.
HUELEX_INLINE U8 doubled(U8 v) { return shuffle<pattern::Zip<kBytes, kBytes, 0>>(v, v); }

// Undoes zip_in_groups of bytes.
template <int odd>
HUELEX_INLINE U8 unzip_in_groups(U8 a, U8 b) {
  if constexpr (kGroups == 1) return unzip<odd>(a, b);
  const auto half = [](U8 v) { return (I16)(odd ? (U16)v >> 8 : (U16)v & 0xff); };
  return pack_in_groups(half(a), half(b));
}

// Transposes a square of n rows by log2(n) perfect shuffles.
template <std::size_t n, class V, class Low, class High>
HUELEX_INLINE void transpose_with(V (&rows)[n], Low low, High high) {
#pragma GCC unroll 4
  for (std::size_t round = 1; round < n; round *= 2) {
    V next[n];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < n / 2; ++i) {
      next[2 * i] = low(rows[i], rows[i + n / 2]);
      next[2 * i + 1] = high(rows[i], rows[i + n / 2]);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < n; ++i) rows[i] = next[i];
  }
}

HUELEX_INLINE void transpose(F32 (&rows)[kLanes]) {
  transpose_with(
      rows, [](F32 a, F32 b) { return zip<0>(a, b); }, [](F32 a, F32 b) { return zip<1>(a, b); });
}

template <class V>
HUELEX_INLINE void transpose_in_groups(V (&rows)[16 / sizeof(V{}[0])]) {
  transpose_with(
      rows, [](V a, V b) { return zip_in_groups<0>(a, b); },
      [](V a, V b) { return zip_in_groups<1>(a, b); });
}

// Channel `channel` of kLanes triples.
template <int channel>
HUELEX_INLINE F32 from_triples(F32 a, F32 b, F32 c) {
  using namespace pattern;
  const F32 mixed = shuffle<TakeChannel<channel, 2>>(shuffle<TakeChannel<channel, 1>>(a, b), c);
  return shuffle<Order<channel>>(mixed, mixed);
}

// Writes kLanes triples.
HUELEX_INLINE void store_triples(float* to, F32 a, F32 b, F32 c) {
  using namespace pattern;
  a = shuffle<Scatter<0>>(a, a);
  b = shuffle<Scatter<1>>(b, b);
  c = shuffle<Scatter<2>>(c, c);
  store(to, shuffle<TakeChannel<2, 0>>(shuffle<TakeChannel<1, 0>>(a, b), c));
  store(to + kLanes, shuffle<TakeChannel<2, 1>>(shuffle<TakeChannel<1, 1>>(a, b), c));
  store(to + 2 * kLanes, shuffle<TakeChannel<2, 2>>(shuffle<TakeChannel<1, 2>>(a, b), c));
}

// Group g comes from address(g).
template <class Address>
HUELEX_INLINE U8 load_groups(Address address) {
#if defined(__AVX512F__)
  __m512i v = _mm512_castsi128_si512(load<__m128i>(address(0)));
  v = _mm512_inserti32x4(v, load<__m128i>(address(1)), 1);
  v = _mm512_inserti32x4(v, load<__m128i>(address(2)), 2);
  return (U8)_mm512_inserti32x4(v, load<__m128i>(address(3)), 3);
#elif defined(__AVX2__)
  return (U8)_mm256_set_m128i(load<__m128i>(address(1)), load<__m128i>(address(0)));
#else
  return load<U8>(address(0));
#endif
}

// Group g goes to `to` + g `stride`.
HUELEX_INLINE void store_groups(char* to, std::size_t stride, U8 v) {
#if defined(__AVX512F__)
  store(to, _mm512_castsi512_si128((__m512i)v));
  store(to + stride, _mm512_extracti32x4_epi32((__m512i)v, 1));
  store(to + 2 * stride, _mm512_extracti32x4_epi32((__m512i)v, 2));
  store(to + 3 * stride, _mm512_extracti32x4_epi32((__m512i)v, 3));
#elif defined(__AVX2__)
  store(to, _mm256_castsi256_si128((__m256i)v));
  store(to + stride, _mm256_extracti128_si256((__m256i)v, 1));
#else
  (void)stride, store(to, v);
#endif
}

// Each index of 0 to 15 picks a byte from its own group of `table`; 128 and above give zero.
HUELEX_INLINE U8 lookup_in_groups(U8 table, U8 index) {
#if defined(HUELEX_X86)
  return (U8)HUELEX_X86(shuffle_epi8)((NativeInt)table, (NativeInt)index);
#elif defined(__aarch64__)
  return vqtbl1q_u8(table, index);
#else
  for (std::size_t i = 0; i < 16; ++i) index[i] = index[i] < 16 ? table[index[i]] : 0;
  return index;
#endif
}

// Lane i of the result is lane index[i] of `table`.
HUELEX_INLINE U32 permute(U32 table, I32 index) {
#if defined(__AVX512F__)
  return (U32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)table);
#elif defined(__AVX2__)
  return (U32)_mm256_permutevar8x32_epi32((__m256i)table, (__m256i)index);
#else
  return (U32)lookup_in_groups((U8)table, (U8)(index * 0x04040404 + 0x03020100));
#endif
}

// The low three bytes of each lane, packed at the front.
HUELEX_INLINE U8 drop_fourth_bytes(U32 words) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const U8 within = iota<U8>() % 16;
  const U8 packed = lookup_in_groups((U8)words, within / 3 * 4 + within % 3);
  return (U8)shuffle<pattern::DropFourthLanes>((U32)packed, (U32)packed);
#else
  return shuffle<pattern::DropFourth>((U8)words, (U8)words);
#endif
}

// Spreads records of up to four bytes over the lanes. Byte k of lane i is
// from[(i >> shift) * step + byte k of `offsets`], or zero where that offset is kNone.
class BytePicker {
 public:
  static constexpr std::uint32_t kNone = 0x80;

  HUELEX_INLINE BytePicker(std::uint32_t offsets, std::uint32_t step, int shift)
      : group_step_((4 >> shift) * step) {
#if defined(__AVX512VBMI__)
    const U32 lane = iota<U32>();
#else
    const U32 lane = iota<U32>() % 4;
#endif
    index_ = (U8)(offsets + (lane >> shift) * (step * 0x01010101u));
  }

  // May read all of kBytes bytes.
  HUELEX_INLINE U32 operator()(const std::uint8_t* from) const {
#if defined(__AVX512VBMI__)
    (void)group_step_;
    const __mmask64 wanted = ~_mm512_movepi8_mask((__m512i)index_);
    return (U32)_mm512_maskz_permutexvar_epi8(wanted, (__m512i)index_, load<__m512i>(from));
#else
    const auto group = [&](std::size_t g) { return from + g * group_step_; };
    return (U32)lookup_in_groups(load_groups(group), index_);
#endif
  }

 private:
  U8 index_;
  std::size_t group_step_;
};

}  // namespace huelex::HUELEX_ISA
