// Looking a block of pixels up in the cells, and setting aside those that lie in mixed ones.
#include "naming/cells.hpp"
#include "color/planes.hpp"
#include "huelex/lexicon.hpp"
#include "simd/bytes.hpp"
#include "simd/gather.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// The cell of each pixel, with kNoColor where it has none.
HUELEX_INLINE U32 cells_of(const Words& words, std::size_t i) {
  const U32 word = load<U32>(words.at + i);
  const U32 pairs = (U32)weigh_pairs((U8)(word >> (8 - kCellBits) & 0x3f3f3f), kCellsAcross);
  return (U32)weigh_halves(pairs, 1, kCellsAcross * kCellsAcross) | (word & kNoColor);
}

HUELEX_INLINE U32 cells_of(const Planes& planes, std::size_t i) {
  U32 cell{};
  F32 sum{};
  for (int c = 0; c < 3; ++c) {
    const F32 v = load(planes.at[c] + i), place = min(v * kCellsAcross, splat(kCellsAcross - 1));
    cell |= (U32) __builtin_convertvector(place, I32) << c * kCellBits;
    sum += v;
  }
  return cell | ((U32)(sum != sum) & kNoColor);
}

// Zeroes the lanes of the last vector that lie past `count`.
HUELEX_INLINE void clear_rest(void* values, std::size_t count) {
  if (count % kLanes == 0) return;
  std::uint32_t* const last = static_cast<std::uint32_t*>(values) + count / kLanes * kLanes;
  store(last, load<I32>(last) & (iota() < static_cast<int>(count % kLanes)));
}

// set_aside(i, mask, held) appends the colours of the chosen lanes from pixel i.
template <class Block, class SetAside>
HUELEX_INLINE std::size_t sort(const Cells& cells, const Block& block, std::size_t count,
                               std::uint8_t* labels, MixedPixels& mixed, SetAside set_aside) {
  alignas(64) std::uint32_t pairs[kBlock], places[kBlock], entries[kBlock];
  const std::size_t padded = (count + kLanes - 1) / kLanes * kLanes;
  const std::uint32_t* const table = cells.table->pairs;
  for (std::size_t i = 0; i < padded; i += kLanes) {
    const U32 cell = cells_of(block, i);
    store(places + i, cell);
    store(pairs + i, cell >> 1 & std::uint32_t{sizeof(CellTable) / 4 - 1});
  }
  for (std::size_t i = 0; i < padded; i += kLanes) {
    const U32 cell = load<U32>(places + i);
    const auto look_up = [&]() __attribute__((always_inline)) {
      const U32 pair = gather(table, pairs + i);
      // A pixel without a colour is mixed, and no term wins it.
      const U32 entry = (I32)(cell << 31) < 0 ? pair >> 16 : pair & 0xffff;
      return (I32)cell < 0 ? U32{} + CellTable::kMixed : entry;
    };
    U32 entry = look_up();
    while (const std::uint64_t empty = find_bytes((U8)(entry == 0), 255)) [[unlikely]] {
      fill_cells(cells, 2 * pairs[i + __builtin_ctzll(empty) / 4]);
      entry = look_up();
    }
    store(entries + i, entry);
  }
  for (std::size_t i = padded; i % kBytes; i += kLanes) store(entries + i, U32{});

  std::size_t held = 0;
  for (std::size_t i = 0; i < count; i += kBytes) {
    const auto entry = [&](std::size_t k) { return load<U32>(entries + i + k * kLanes); };
    // Narrowing reads kMixed as a sign, and clips it to 0.
    const U8 label = narrowed({entry(0), entry(1), entry(2), entry(3)}) - 1;
    store(labels + i, label);
    const std::uint64_t chosen =
        find_bytes(label, kUnlabeled) & ~0ull >> (64 - min(kBytes, count - i));
    if (!chosen) continue;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      const std::uint32_t mask = chosen >> k * kLanes & ((1u << kLanes) - 1), at = i + k * kLanes;
      if (at >= count) break;
      store(mixed.cells + held, compress(entry(k) | (iota<U32>() + at) << 16, mask));
      set_aside(at, mask, held);
      held += __builtin_popcount(mask);
    }
  }
  clear_rest(mixed.cells, held);
  return held;
}

std::size_t sort_words(const Cells& cells, const Words& words, std::size_t count,
                       std::uint8_t* labels, MixedPixels& mixed) {
  Words kept;
  const std::size_t held =
      sort(cells, words, count, labels, mixed,
           [&](std::size_t i, std::uint32_t mask, std::size_t at) __attribute__((always_inline)) {
             store(kept.at + at, compress(load<U32>(words.at + i), mask));
           });
  clear_rest(kept.at, held);
  to_planes(kept, held, mixed.colors);
  return held;
}

std::size_t sort_planes(const Cells& cells, const Planes& planes, std::size_t count,
                        std::uint8_t* labels, MixedPixels& mixed) {
  const std::size_t held =
      sort(cells, planes, count, labels, mixed,
           [&](std::size_t i, std::uint32_t mask, std::size_t at) __attribute__((always_inline)) {
             for (int c = 0; c < 3; ++c) {
               store(mixed.colors.at[c] + at, compress(load<U32>(planes.at[c] + i), mask));
             }
           });
  for (float* plane : mixed.colors.at) clear_rest(plane, held);
  return held;
}

}  // namespace

const CellKernels cell_kernels_table{sort_words, sort_planes};

}  // namespace huelex::HUELEX_ISA
