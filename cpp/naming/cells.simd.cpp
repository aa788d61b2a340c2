// Looking a block of pixels up in the cells, and setting aside those that lie in mixed ones.
#include "naming/cells.hpp"
#include "color/planes.hpp"
#include "huelex/lexicon.hpp"
#include "simd/bytes.hpp"
#include "simd/gather.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// The cell of each pixel, with kNoColor where it has none.
HUELEX_INLINE U32 cells_of(U32 word) {
  const U32 pairs = (U32)weigh_pairs((U8)(word >> (8 - kCellBits) & 0x3f3f3f), kCellsAcross);
  return (U32)weigh_halves(pairs, 1, kCellsAcross * kCellsAcross) | (word & kNoColor);
}

HUELEX_INLINE U32 cells_of(const Words& words, std::size_t i) {
  return cells_of(load<U32>(words.at + i));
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

// The pairs of cells at these places, which it fills if need be.
HUELEX_INLINE U32 filled_pairs(const Cells& cells, const std::uint32_t* places) {
  U32 pairs = gather(cells.table->pairs, places);
  while (const std::uint64_t empty = find_bytes((U8)(pairs == 0), 255)) [[unlikely]] {
    fill_cells(cells, 2 * places[__builtin_ctzll(empty) / 4]);
    pairs = gather(cells.table->pairs, places);
  }
  return pairs;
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
  for (std::size_t i = 0; i < padded; i += kLanes) {
    const U32 cell = cells_of(block, i);
    store(places + i, cell);
    store(pairs + i, cell >> 1 & std::uint32_t{sizeof(CellTable::pairs) / 4 - 1});
  }
  for (std::size_t i = 0; i < padded; i += kLanes) {
    const U32 cell = load<U32>(places + i), pair = filled_pairs(cells, pairs + i);
    const U32 entry = (I32)(cell << 31) < 0 ? pair >> 16 : pair & 0xffff;
    // A pixel without a colour is mixed, and no term wins it.
    store(entries + i, (I32)cell < 0 ? U32{} + CellTable::kMixed : entry);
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

// Four levels of the ramps make a band, which lies in 3 x 1 x 2 cells. Each 16 bytes of `bands`
// hold the two pairs of cells in R for its first B, and then those for its last.
std::size_t sort_ramps(const Cells& cells, Ramps& ramps, MixedPixels& mixed) {
  constexpr std::uint32_t kBand = 4 * Ramps::kCount;
  const std::uint32_t first = ramps.first, count = ramps.levels * Ramps::kCount;
  const std::uint32_t r = first & 255, b = first >> 16;
  alignas(64) std::uint32_t pairs[kBlock / Ramps::kCount];
  alignas(64) std::uint64_t bands[kBlock / kBand][2];
  for (std::uint32_t i = 0; i < ramps.levels; i += kLanes) {
    const U32 lane = iota<U32>(),
              step = lane / 4 * 0x040404 + lane % 2 * 8 + lane % 4 / 2 * 0x030000;
    store(pairs + i, cells_of((U32)((U8)(step + i * 0x010101) + (U8)(U32{} + first))) / 2);
  }
  for (std::uint32_t i = 0; i < ramps.levels; i += kLanes)
    store(bands + i / 4, filled_pairs(cells, pairs + i));
  // Of the colours that their cell does not name.
  std::uint32_t bits[kBlock / kBand];
  for (std::uint32_t i = 0; i < count; i += kBytes) {
    const U8 place = iota<U8>() + static_cast<std::uint8_t>(i % (2 * kBand));
    const U8 level = place / Ramps::kCount % 4, ramp = place % Ramps::kCount;
    const U8 red = ramp + level + (((place >> 3) + static_cast<std::uint8_t>(r)) & 4);
    const U8 index = (red >> 1 & 6) + ((level + static_cast<std::uint8_t>(b % 4)) & 4) * 2;
    const U8 six = load_groups([&](std::size_t group) { return bands[(i + 16 * group) / kBand]; });
    store(ramps.labels + i, lookup_in_groups(six, index));
    const std::uint64_t found = find_bytes((U8)((I8)lookup_in_groups(six, index + 1) < 0), 255);
    std::memcpy(reinterpret_cast<char*>(bits) + i / 8, &found, kBytes / 8);
  }
  std::uint32_t mixed_bands = 0;
  for (std::uint32_t band = 0; band < count / kBand; ++band)
    mixed_bands |= (bits[band] != 0) << band;
  if (!mixed_bands) return 0;

  Words kept;
  std::size_t held = 0;
  for (; mixed_bands; mixed_bands &= mixed_bands - 1) {
    const std::uint32_t band = __builtin_ctz(mixed_bands);
    std::uint64_t sets = 0;
    for (const std::uint64_t four : bands[band]) {
      const std::uint64_t three = four >> 16 * ((r / 4 + band) % 2);
      sets |= three & (three >> kTermBits & 0x100010001) * 0xffff;
    }
    const std::uint32_t set = (sets | sets >> 16 | sets >> 32) & 0xffff, chosen = bits[band];
#pragma GCC unroll 8
    for (std::uint32_t k = 0; k < kBand; k += kLanes) {
      const std::uint32_t mask = chosen >> k & ((1u << kLanes) - 1);
      store(mixed.cells + held, (chosen_lanes(mask) + (band * kBand + k)) << 16 | set);
      held += __builtin_popcount(mask);
    }
  }
  clear_rest(mixed.cells, held);
  for (std::size_t i = 0; i < held; i += kLanes) {
    const U32 place = load<U32>(mixed.cells + i) >> 16;
    const U32 step = place / Ramps::kCount * 0x010101 + place % Ramps::kCount;
    store(kept.at + i, (U8)step + (U8)(U32{} + first));
  }
  to_planes(kept, held, mixed.colors);
  return held;
}

}  // namespace

const CellKernels cell_kernels_table{sort_words, sort_planes, sort_ramps};

}  // namespace huelex::HUELEX_ISA
