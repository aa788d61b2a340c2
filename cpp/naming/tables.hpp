// The label tables. Both are run-length codes along brightness, indexed by chroma: a picture has
// few chromas, so the entries that it needs stay in the cache. They hold label + 1, so that fresh
// zero pages read as "not known", which the lookups pass on as kUnlabeled.
#pragma once

#include "color/kernels.hpp"

namespace huelex {

// An entry of the RGB table covers a span of consecutive greens at one R - G and B - G, modulo 256.
// It has the labels of three runs, and the last level of the first and of the second.
struct RgbCode {
  static constexpr int kRuns = 3;
  std::uint32_t levels, label_bits;
  // An entry's place is R - G, plus these times the number of its span and times B - G. The odd
  // strides spread neighbouring chromas over the cache's sets.
  std::uint32_t span_stride, blue_stride;
  std::uint32_t label_shifts[kRuns];
};
// Each half has the low six bits of a last green at its top, so one comparison of signed halves
// serves both. The sixth bit is the same throughout a span.
inline constexpr RgbCode kNarrowCode{32, 5, 288, 2320, {0, 5, 16}};
inline constexpr std::size_t kMaxNarrowTerms = 31;
// The top byte has the two last levels, in four bits each. Those cannot count all levels, so the
// first run ends kWideExcess before the span does, or earlier. The second ends at that level or
// later, and is counted from it.
inline constexpr RgbCode kWideCode{22, 8, 256, 3088, {0, 8, 16}};
inline constexpr std::uint32_t kWideExcess = kWideCode.levels - 16;

// The colours that their entry has no room for go in a direct-mapped cache, as colour << 8 | label
// + 1.
inline constexpr int kOverflowBits = 16;

template <const RgbCode& code>
struct RgbEntries {
  std::uint32_t at[256 * code.blue_stride];
  std::uint32_t overflow[1 << kOverflowBits];
};

struct RgbTable {
  std::uint32_t *entries, *overflow;
  bool wide;
};

// The YUV table has an entry for each U and V, which lists the labels along luma. One lookup
// then serves all the pixels that share a chroma sample.
struct alignas(16) LumaRuns {
  static constexpr int kRuns = 8;
  // Byte k of `lasts` is the last luma of run k, less 128, and its top byte is 255. Each word is
  // written in one piece, and reads as unknown without the other.
  std::uint64_t lasts, labels;
};

struct YuvTable {
  // The entry is at U + V kStride. With 256 for that, every V would use the same cache sets.
  static constexpr std::uint32_t kStride = 276;
  LumaRuns runs[256 * kStride];
  // Where a border runs along luma, rounding makes more runs than an entry holds. The entry then
  // says "not known" for the shortest ones, and the whole ramp is kept while there is room. Ramp 0
  // stays empty.
  static constexpr std::uint32_t kRamps = 8'200;
  std::uint16_t ramp_of[256 * kStride];
  std::uint32_t ramps_used;
  std::uint8_t ramps[kRamps][256];
};
inline constexpr std::size_t kMaxYuvRun = 2048;

// The lookups return whether they met a label that is not known.
struct TableKernels {
  // Whether the next two can read this 8-bit sRGB image, any number of pixels at a time.
  bool (*reads_directly)(const Image&);
  bool (*look_up_image)(RgbTable, const Image&, Run, std::uint8_t* labels);
  void (*unlabel_transparent)(const Image&, Run, std::uint8_t* labels);
  bool (*look_up_words)(RgbTable, const Words&, std::size_t count, std::uint8_t* labels);
  // Up to kMaxYuvRun pixels from an even column, in `rows` rows that share their chroma.
  bool (*look_up_yuv)(const YuvTable& table, const Image&, Run, std::size_t rows,
                      std::uint8_t* labels, std::size_t labels_stride);
};
HUELEX_DECLARE_PERMUTE_KERNELS(TableKernels, table_kernels)

}  // namespace huelex
