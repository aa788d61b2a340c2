// Counting, selecting and painting labels.
#include "naming/kernels.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

HUELEX_INLINE std::uint32_t sum_bytes(U8 v) { return reduce_sum(to_float(add_bytes(v))); }

// Byte counters for `n` terms from `first`, over at most 255 vectors.
template <std::size_t n>
HUELEX_INLINE void count_terms(const U8* labels, std::size_t vectors, std::size_t first,
                               std::size_t terms, std::uint64_t* counts) {
  U8 tallies[n]{};
  for (std::size_t i = 0; i < vectors; ++i) {
    const U8 v = labels[i] - static_cast<std::uint8_t>(first);
#pragma GCC unroll 16
    for (std::size_t t = 0; t < n; ++t) {
      tallies[t] = v == static_cast<std::uint8_t>(t) ? tallies[t] + 1 : tallies[t];
    }
  }
  for (std::size_t t = 0; t < n && first + t < terms; ++t)
    counts[first + t] += sum_bytes(tallies[t]);
}

void count(const std::uint8_t* labels, const std::uint8_t* mask, std::size_t count,
           std::size_t terms, std::uint64_t* counts) {
  constexpr std::size_t kVectors = 128, kTogether = 6;
  for (std::size_t done = 0; done < count;) {
    U8 kept[kVectors];
    std::size_t vectors = 0;
    for (; vectors < kVectors && done < count; ++vectors, done += kBytes) {
      // Inverted, the zeros that pad a short load are kUnlabeled.
      const std::size_t n = min(kBytes, count - done);
      U8 inverse = ~load_bytes<U8>(labels + done, n);
      if (n < kBytes) inverse &= (U8)(iota<U8>() < static_cast<std::uint8_t>(n));
      if (mask) inverse &= (U8)(load_bytes<U8>(mask + done, n) != 0);
      kept[vectors] = ~inverse;
    }
    if (terms <= 2 * kBytes) {
      for (std::size_t first = 0; first < terms; first += kTogether) {
        count_terms<kTogether>(kept, vectors, first, terms, counts);
      }
      continue;
    }
    // Neighbours mostly share a label, so they count into separate rows.
    std::uint16_t tallies[4][256]{};
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(kept);
    for (std::size_t i = 0; i < vectors * kBytes; i += 4) {
      for (std::size_t k = 0; k < 4; ++k) ++tallies[k][bytes[i + k]];
    }
    for (std::size_t t = 0; t < terms; ++t) {
      counts[t] += tallies[0][t] + tallies[1][t] + tallies[2][t] + tallies[3][t];
    }
  }
}

void select(std::uint8_t* labels, std::size_t count, const std::uint8_t* wanted,
            std::size_t wanted_count) {
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::size_t n = min(kBytes, count - i);
    const U8 v = load_bytes<U8>(labels + i, n);
    U8 found{};
    for (std::size_t k = 0; k < wanted_count; ++k) found |= (U8)(v == wanted[k]);
    store_bytes(labels + i, found & 1, n);
  }
}

bool paint(const std::uint8_t* labels, std::size_t count, const Paint* palette, std::size_t terms,
           Words& words) {
  alignas(64) std::uint8_t entries[kBlock];
  U8 most{};
  for (std::size_t i = 0; i < count; i += kBytes) {
    const U8 v = load_bytes<U8>(labels + i, min(kBytes, count - i)) + 1;
    most = max(most, v);
    store(entries + i, v);
  }
  if (terms < 16) {
    // A shuffle of each channel's sixteen values, widened in place.
    std::uint8_t channels[4][16];
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(palette);
    for (std::size_t i = 0; i < 64; ++i) channels[i % 4][i / 4] = bytes[i];
    U8 tables[4];
    for (int c = 0; c < 4; ++c) tables[c] = load_groups([&](std::size_t) { return channels[c]; });
    for (std::size_t i = 0; i < count; i += kLanes) {
      const U8 index = (U8)((U32)load_widened(entries + i) | 0x80808000u);
      U32 word{};
      for (int c = 0; c < 4; ++c) word |= (U32)lookup_in_groups(tables[c], index) << 8 * c;
      store(words.at + i, word);
    }
  } else {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < (count + kLanes - 1) / kLanes * kLanes; ++i) {
      words.at[i] = load<std::uint32_t>(palette + entries[i]);
      asm("" ::: "memory");
    }
  }
  return !any(most > static_cast<std::uint8_t>(terms));
}

void blend(Words& paints, const Words& under, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const U32 paint = load<U32>(paints.at + i), pixel = load<U32>(under.at + i);
    const U32 opacity = paint >> 24;
    const U16 weight = (U16)(opacity | opacity << 16);
    // Two channels at a time, with the exact rounding of a division by 255.
    const auto mix = [&](int shift) {
      const U16 sum = (U16)(paint >> shift & 0xff00ff) * weight +
                      (U16)(pixel >> shift & 0xff00ff) * (255 - weight) + 128;
      return (U32)((sum + (sum >> 8)) >> 8) << shift;
    };
    const U32 dim = ((pixel & 255) + (pixel >> 7 & 510) + (pixel >> 16 & 255)) >> 3;
    store(paints.at + i, opacity == 0 ? dim | dim << 8 | dim << 16 : mix(0) | mix(8));
  }
}

}  // namespace

const LabelKernels label_kernels_table{count, select, paint, blend};

}  // namespace huelex::HUELEX_ISA
