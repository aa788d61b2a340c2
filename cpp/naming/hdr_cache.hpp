// A direct-mapped cache of the labels of 10-bit HDR video, whose tone mapping costs several times
// as much as a lookup. It has too many triples for a table, but a clip keeps meeting the same ones.
#pragma once

#include "color/kernels.hpp"

namespace huelex {

// An entry holds label + 1, and U and V from bit 10. They and its slot determine Y.
struct HdrCache {
  static constexpr std::uint32_t kSlotBits = 19, kSampleBits = 10, kMaxSample = 1023;
  std::uint32_t slots[1 << kSlotBits];
};

struct HdrMisses {
  std::size_t count = 0;
  std::uint32_t triples[2 * kBlock];  // Y | U << 10 | V << 20
  std::uint32_t slots[2 * kBlock];    // each with the place of its label above it
};

struct HdrKernels {
  // Labels a block from labels[place], and appends what the cache lacks to at most kBlock `misses`.
  // Returns false, having done nothing, if a sample has more than 10 bits.
  bool (*look_up)(const HdrCache&, const Image&, Run, std::uint8_t* labels, std::uint32_t place,
                  HdrMisses& misses);
};
HUELEX_DECLARE_KERNELS(HdrKernels, hdr_kernels)

}  // namespace huelex
