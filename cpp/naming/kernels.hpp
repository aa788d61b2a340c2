#pragma once

#include "color/kernels.hpp"
#include "huelex/labels.hpp"

namespace huelex {

// A term, ready to score. With v = p - center: d = |v| and |q / s| = |U v|, where U is the
// triangular factor of diag(1 / s) R^T.
struct Ellipsoid {
  float center[3];
  float u00, u01, u02, u11, u12, u22;
  // Added to d^2, as kTiny is to |U v|^2. They matter only at the centre, where they make h the
  // shortest semi-axis.
  float tiny;
  float quarter_steepness;
};
inline constexpr float kTiny = 1e-22f;

struct Ellipsoids {
  const Ellipsoid* at;
  std::size_t count;
};

struct ScoreKernels {
  void (*label)(Ellipsoids, const Planes&, std::size_t count, std::uint8_t* labels);
  // terms.count floats a pixel.
  void (*score)(Ellipsoids, const Planes&, std::size_t count, bool sigmoid, float* out);
};
HUELEX_DECLARE_KERNELS(ScoreKernels, score_kernels)

// Both tables hold label + 1, so that fresh zero pages read as "not known yet", which the lookups
// pass on as kUnlabeled. They return whether they met such an entry.

// The RGB table has a byte for each colour, with 4 x 4 x 4 colours to a cache line.
struct RgbTable {
  std::uint8_t at[1 << 24];
};
inline constexpr std::size_t kCell = 64;

// Between R | G << 8 | B << 16 and its place in the table, either way: the low two bits of G and B
// change places with the middle bits of R.
template <class Word>
__attribute__((always_inline)) inline Word table_index(Word word) {
  const Word green = (word ^ word >> 6) & 0x0c, blue = (word ^ word >> 12) & 0x30;
  return (word ^ green ^ green << 6 ^ blue ^ blue << 12) & 0xffffff;
}

// The YUV table has an entry for each U | V << 8, which lists the labels along luma. One lookup
// then serves all the pixels that share a chroma sample.
struct alignas(16) LumaRuns {
  static constexpr int kRuns = 8;
  // Run k + 1 starts above luma last[k] + 128.
  std::int8_t last[kRuns - 1];
  // 255. Each half is written in one piece, and reads as unknown without the other.
  std::uint8_t filled;
  std::uint8_t labels[kRuns];
};

struct YuvTable {
  LumaRuns runs[1 << 16];
  // Where a border runs along luma, rounding makes more runs than an entry holds. The entry then
  // says "not known" for the shortest ones, and only for such chroma is the whole ramp kept here.
  std::uint8_t ramps[1 << 16][256];
};
inline constexpr std::size_t kMaxYuvRun = 2048;

struct TableKernels {
  // Any number of interleaved 8-bit pixels. Does nothing and returns -1 for other layouts.
  int (*look_up_packed)(const std::uint8_t* table, const Image&, Run, std::uint8_t* labels);
  bool (*look_up_words)(const std::uint8_t* table, const Words&, std::size_t count,
                        std::uint8_t* labels);
  // Up to kMaxYuvRun pixels from an even column, in `rows` rows that share their chroma.
  bool (*look_up_yuv)(const YuvTable& table, const Image&, Run, std::size_t rows,
                      std::uint8_t* labels, std::size_t labels_stride);
};
HUELEX_DECLARE_KERNELS(TableKernels, table_kernels)

struct LabelKernels {
  // `mask` may be null.
  void (*count)(const std::uint8_t* labels, const std::uint8_t* mask, std::size_t count,
                std::size_t terms, std::uint64_t* counts);
  void (*select)(std::uint8_t* labels, std::size_t count, const std::uint8_t* wanted,
                 std::size_t wanted_count);
  // Looks a block up in `palette`, which is indexed by the byte label + 1 and has 256 entries.
  // Returns whether every label has a paint.
  bool (*paint)(const std::uint8_t* labels, std::size_t count, const Paint* palette,
                std::size_t terms, Words&);
  void (*blend)(Words& paints, const Words& under, std::size_t count);
};
HUELEX_DECLARE_KERNELS(LabelKernels, label_kernels)

}  // namespace huelex
