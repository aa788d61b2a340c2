// What a Lexicon shares between its copies: its ellipsoids ready to score, and its label tables.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "huelex/lexicon.hpp"
#include "naming/cells.hpp"
#include "naming/tables.hpp"
#include "runtime/pages.hpp"

namespace huelex {

class PreparedLexicon {
 public:
  PreparedLexicon(std::vector<Term> terms, Space space);
  static const PreparedLexicon& of(const Lexicon& lexicon) noexcept { return *lexicon.prepared_; }

  Ellipsoids ellipsoids() const noexcept { return {ellipsoids_.data(), ellipsoids_.size()}; }
  // The cost of a pixel without a table.
  double direct_ns() const noexcept { return 0.8 + 0.18 * terms.size(); }
  void label_words(const Words& words, std::size_t count, std::uint8_t* labels) const;

  const std::vector<Term> terms;
  const Space space;

  LazyPages<CellTable> cells;
  // These cache label_words exactly. A lexicon uses one of the first two.
  LazyPages<RgbEntries<kNarrowCode>> narrow_rgb_table;
  LazyPages<RgbEntries<kWideCode>> wide_rgb_table;
  // By primaries, matrix and range.
  LazyPages<YuvTable, offsetof(YuvTable, ramps)>
      yuv_tables[(static_cast<int>(Primaries::ebu3213) + 1) * 3 * 2];
  mutable std::atomic<std::size_t> pixels_seen{0};

 private:
  std::vector<Ellipsoid> ellipsoids_;
};

}  // namespace huelex
