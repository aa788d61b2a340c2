#include "naming/cell_labeler.hpp"

#include <algorithm>

namespace huelex {
namespace {

// Writes each label, plus `offset`, to its place in `labels`.
void label_mixed(const Cells& cells, MixedPixels& mixed, std::size_t count, int offset,
                 std::uint8_t* labels) {
  if (count == 0) return;
  alignas(64) std::uint8_t found[kBlock];
  space_kernels().from_srgb(mixed.colors, count, cells.space);
  score_kernels().label_among(cells.terms, mixed.colors, mixed.cells, count, found);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) labels[mixed.cells[i] >> 16] = found[i] + offset;
}

template <class Sort, class Block>
void label_by_cells(const Cells& cells, Sort sort, const Block& block, std::size_t count,
                    std::uint8_t* labels) {
  MixedPixels mixed;
  alignas(64) std::uint8_t all[kBlock];
  label_mixed(cells, mixed, sort(cells, block, count, all, mixed), 0, all);
  std::copy_n(all, count, labels);
}

}  // namespace

void fill_cells(const Cells& cells, std::uint32_t cell) { bound_kernels().fill(cells, cell); }

void CellLabeler::label(const Words& words, std::size_t count, std::uint8_t* labels) const {
  if (!table) return lexicon.label_words(words, count, labels);
  label_by_cells(cells(), cell_kernels().sort_words, words, count, labels);
}

void CellLabeler::label(Planes& planes, std::size_t count, std::uint8_t* labels) const {
  if (table) {
    return label_by_cells(cells(), cell_kernels().sort_planes, planes, count, labels);
  }
  space_kernels().from_srgb(planes, count, lexicon.space);
  score_kernels().label(lexicon.ellipsoids(), planes, count, labels);
}

void CellLabeler::label(Ramps& ramps) const {
  MixedPixels mixed;
  label_mixed(cells(), mixed, cell_kernels().sort_ramps(cells(), ramps, mixed), 1, ramps.labels);
}

}  // namespace huelex
