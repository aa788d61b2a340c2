// Reads from a table that other threads may be filling. Each is a relaxed atomic load. With AVX2
// and on Arm they are spelt in assembly, because compilers move an atomic load through a scalar
// register.
#pragma once

#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {

#if defined(__AVX2__)
// Loads straight into the lanes, which beat the gather instruction on most processors.
HUELEX_INLINE __m256i gather_eight(const std::uint32_t* table, const std::uint32_t* indices) {
  const auto four = [&](int k) __attribute__((always_inline)) {
    const auto low = load<std::uint64_t>(indices + k), high = load<std::uint64_t>(indices + k + 2);
    __m128i lanes;
    asm("vmovd %1, %0" : "=x"(lanes) : "m"(table[static_cast<std::uint32_t>(low)]));
    asm("vpinsrd $1, %1, %0, %0" : "+x"(lanes) : "m"(table[low >> 32]));
    asm("vpinsrd $2, %1, %0, %0" : "+x"(lanes) : "m"(table[static_cast<std::uint32_t>(high)]));
    asm("vpinsrd $3, %1, %0, %0" : "+x"(lanes) : "m"(table[high >> 32]));
    return lanes;
  };
  return _mm256_set_m128i(four(4), four(0));
}
#endif

// Lane i is table[indices[i]].
HUELEX_INLINE U32 gather(const std::uint32_t* table, const std::uint32_t* indices) {
  asm("" : "+r"(indices)::"memory");  // or the compiler takes them out of a vector one by one
#if defined(__AVX512F__)
  const __m512i low = _mm512_castsi256_si512(gather_eight(table, indices));
  return (U32)_mm512_inserti64x4(low, gather_eight(table, indices + 8), 1);
#elif defined(__AVX2__)
  return (U32)gather_eight(table, indices);
#elif defined(__aarch64__)
  const auto one = [&](int k) __attribute__((always_inline)) {
    U32 entry;
    asm("ldr %s0, %1" : "=w"(entry) : "m"(table[indices[k]]));
    return entry;
  };
  return (U32)vzip1q_u64((uint64x2_t)vzip1q_u32(one(0), one(1)),
                         (uint64x2_t)vzip1q_u32(one(2), one(3)));
#else
  const auto one = [&](int k) { return __atomic_load_n(table + indices[k], __ATOMIC_RELAXED); };
  return U32{one(0), one(1), one(2), one(3)};
#endif
}

// Group g is the 16 aligned bytes at address(g). Each half of a group is read in one piece.
template <class Address>
HUELEX_INLINE U8 gather_groups(Address address) {
#if defined(__AVX2__)
  const auto two = [&](std::size_t g) __attribute__((always_inline)) {
    __m256i pair;
    asm("vmovdqa %1, %x0\n\tvinserti128 $1, %2, %0, %0"
        : "=x"(pair)
        : "m"(*address(g)), "m"(*address(g + 1)));
    return pair;
  };
#if defined(__AVX512F__)
  return (U8)_mm512_inserti64x4(_mm512_castsi256_si512(two(0)), two(2), 1);
#else
  return (U8)two(0);
#endif
#elif defined(__aarch64__)
  U8 group;
  asm("ldr %q0, %1" : "=w"(group) : "m"(*reinterpret_cast<const U8*>(address(0))));
  return group;
#else
  using U64 = std::uint64_t __attribute__((vector_size(kBytes)));
  const auto* halves = reinterpret_cast<const std::uint64_t*>(address(0));
  return (U8)U64{__atomic_load_n(halves, __ATOMIC_RELAXED),
                 __atomic_load_n(halves + 1, __ATOMIC_RELAXED)};
#endif
}

}  // namespace huelex::HUELEX_ISA
