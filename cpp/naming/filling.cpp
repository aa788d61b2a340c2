// Run-length coding of labels, with a fixed number of runs.
// 1. The ramp of colours that an entry covers is labelled. RGB ramps are short, so several
//    neighbours are filled together.
// 2. While the ramp has too many runs, its two shortest neighbours become one that is "not known".
// 3. The entry is published by atomic stores. Threads that race write the same bits, so there is
//    no lock, no frame waits for a whole table, and a fork is safe at any moment.
#include "naming/filling.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>

#include "color/reader.hpp"

namespace huelex {
namespace {

struct CodedRun {
  std::uint8_t last, entry;  // label + 1, or 0
  std::uint16_t known;       // its length, or 0
};

// The room that `changes` may read after the labels.
constexpr std::size_t kSlack = 8;

// Bit i is set where label i differs from the next, for `count` of 1 to 64.
std::uint64_t changes(const std::uint8_t* labels, std::size_t count) {
  constexpr std::uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < count; i += 8) {
    std::uint64_t these, next;
    std::memcpy(&these, labels + i, 8), std::memcpy(&next, labels + i + 1, 8);
    const std::uint64_t differ = these ^ next, tops = (((differ & kLow) + kLow) | differ) & ~kLow;
    bits |= tops * 0x0002040810204081 >> 56 << i;
  }
  return bits & ~0ull >> (64 - count);
}

// Fills `coded`, repeating the last run if there are too few. Returns false if it gave some up.
bool encode(std::span<const std::uint8_t> labels, std::span<CodedRun> coded) {
  CodedRun runs[256];
  std::size_t count = 0;
  std::size_t first = 0;
  const auto end_run = [&](std::size_t i) {
    runs[count++] = {std::uint8_t(i), std::uint8_t(labels[i] + 1), std::uint16_t(i + 1 - first)};
    first = i + 1;
  };
  for (std::size_t i = 0; i < labels.size(); i += 64) {
    std::uint64_t ends = changes(&labels[i], std::min<std::size_t>(64, labels.size() - 1 - i));
    for (; ends; ends &= ends - 1) end_run(i + std::countr_zero(ends));
  }
  end_run(labels.size() - 1);
  const bool whole = count <= coded.size();
  for (; count > coded.size(); --count) {
    const auto loss = [&](std::size_t k) { return runs[k].known + runs[k + 1].known; };
    std::size_t least = 0;
    for (std::size_t k = 1; k + 1 < count; ++k) least = loss(k) < loss(least) ? k : least;
    runs[least] = {runs[least + 1].last, 0, 0};
    std::copy(runs + least + 2, runs + count, runs + least + 1);
  }
  for (std::size_t k = 0; k < coded.size(); ++k) coded[k] = runs[std::min(k, count - 1)];
  return whole;
}

template <const RgbCode& code>
std::uint32_t rgb_entry(std::array<CodedRun, RgbCode::kRuns> runs) {
  constexpr std::uint8_t kLast = code.levels - 1, kExcess = code.excess();
  auto& [first, second, third] = runs;
  if (kExcess && first.last > kLast - kExcess) {
    third.entry = second.last == kLast ? second.entry : 0;
    second = first;
    first.last = kLast - kExcess;
  } else if (kExcess && second.last < kExcess) {
    first = {second.last, 0, 0};
    second = third;
  }
  return first.entry | second.entry << code.label_bits | third.entry << 2 * code.label_bits |
         (first.last ^ code.sign()) << (32 - code.level_bits) |
         ((second.last - kExcess) ^ code.sign()) << (32 - 2 * code.level_bits);
}

// Eight ramps that are neighbours in R - G. At each level they cross at most three cells, side by
// side, so a row of labels + 1 has room for whole cells on either side of them.
struct Ramps {
  static constexpr std::uint32_t kCount = 8, kMargin = 4, kPitch = kCount + 2 * kMargin;
  std::uint32_t red, first_green, blue;  // of the first ramp; red and blue are less green
  alignas(kPitch) std::uint8_t rows[kBlock / kCount * kPitch];
};

// The pair of cells that holds this colour, and the next pair in R.
std::uint64_t four_cells(const CellLabeler& cells, std::uint32_t r, std::uint32_t g,
                         std::uint32_t b) {
  const auto two = [&](std::uint32_t red) -> std::uint64_t {
    const std::uint32_t cell = (red & 255) / 4 | g / 4 << kCellBits | b / 4 << 2 * kCellBits;
    const std::uint32_t* const pair = cells.table->pairs + cell / 2;
    if (const std::uint32_t known = __atomic_load_n(pair, __ATOMIC_RELAXED)) return known;
    fill_cells(cells.cells(), cell);
    return __atomic_load_n(pair, __ATOMIC_RELAXED);
  };
  return two(r) | two(r + 8) << 32;
}

void label_ramps(const CellLabeler& cells, Ramps& ramps, std::uint32_t levels) {
  constexpr std::uint32_t kPitch = Ramps::kPitch, kMargin = Ramps::kMargin, kWhole = 16;
  const std::uint32_t red = ramps.red, first = ramps.first_green, blue = ramps.blue;
  using Four = std::uint32_t __attribute__((vector_size(16)));
  alignas(64) std::uint32_t mixed[kBlock + kWhole];  // as in MixedPixels
  // No branch waits for the cells here, so their cache misses overlap.
  std::uint64_t threes[kBlock / Ramps::kCount];
  for (std::uint32_t level = 0; level < levels; ++level) {
    const std::uint32_t g = std::min(first + level, 255u), r = red + g;
    threes[level] = four_cells(cells, r, g, (blue + g) & 255) >> 16 * (r / 4 % 2);
  }
  std::uint32_t held = 0;
  for (std::uint32_t level = 0; level < levels; ++level) {
    const std::uint64_t three = threes[level];
    const std::uint32_t phase = std::min(first + level, 255u) % 4, start = level * kPitch + kMargin;
    std::memset(ramps.rows + level * kPitch, 0, kPitch);
    for (std::uint32_t k = 0; k < 3; ++k) {
      const std::uint32_t labels = (three >> 16 * k & 255) * 0x01010101;
      std::memcpy(ramps.rows + start + 4 * k - phase, &labels, 4);
    }
    if (!(three & std::uint64_t{0x100010001} * CellTable::kMixed)) continue;
    const std::uint32_t ends[]{0, 4 - phase, 8 - phase, 8};
    for (std::uint32_t k = 0; k < 3; ++k) {
      const std::uint32_t cell = three >> 16 * k & 0xffff;
      const Four four = (Four{0, 1, 2, 3} << 16) + ((start + ends[k]) << 16 | cell);
      std::memcpy(mixed + held, &four, sizeof four);
      held += (ends[k + 1] - ends[k]) * (cell / CellTable::kMixed);
    }
  }
  if (held == 0) return;
  std::fill_n(mixed + held, kWhole, 0);
  Words words;
  for (std::uint32_t i = 0; i < (held + kWhole - 1) / kWhole * kWhole; i += 4) {
    Four place;
    std::memcpy(&place, mixed + i, sizeof place);
    place >>= 16;
    const Four sum = first + place / kPitch, g = (sum | -(sum >> 8)) & 255;  // at most 255
    const Four r = red - kMargin + place % kPitch + g;
    const Four word = (r & 255) | g << 8 | ((blue + g) & 255) << 16;
    std::memcpy(words.at + i, &word, sizeof word);
  }
  Planes planes;
  std::uint8_t found[kBlock];
  to_coordinates(words, held, cells.lexicon.space, planes);
  score_kernels().label_among(cells.lexicon.ellipsoids(), planes, mixed, held, found);
#pragma GCC unroll 4
  for (std::uint32_t i = 0; i < held; ++i) ramps.rows[mixed[i] >> 16] = found[i] + 1;
}

// Finds the runs of all the ramps at once, and leaves those that have too many to `encode`.
template <const RgbCode& code>
void store_ramps(const Ramps& ramps, std::uint32_t* entries) {
  using Row = std::int8_t __attribute__((vector_size(Ramps::kPitch), may_alias));
  const Row* const rows = reinterpret_cast<const Row*>(ramps.rows);
  constexpr std::uint8_t kLast = code.levels - 1;
  Row borders{}, first_last{}, second_last{}, second = rows[0];
#pragma GCC unroll 32
  for (std::uint32_t level = 1; level <= kLast; ++level) {
    borders -= rows[level] != rows[level - 1];  // true is -1
    first_last -= borders < 1;
    second_last -= borders < 2;
    second = borders < 2 ? rows[level] : second;
  }
  for (std::uint32_t k = 0, lane = Ramps::kMargin; k < Ramps::kCount; ++k, ++lane) {
    const auto run = [](std::uint8_t last, std::uint8_t entry) { return CodedRun{last, entry, 0}; };
    std::array runs{run(first_last[lane], rows[0][lane]), run(second_last[lane], second[lane]),
                    run(kLast, rows[kLast][lane])};
    if (borders[lane] >= RgbCode::kRuns) {
      std::uint8_t labels[code.levels + kSlack]{};
      for (std::uint32_t level = 0; level <= kLast; ++level) labels[level] = rows[level][lane] - 1;
      encode({labels, code.levels}, runs);
    }
    __atomic_store_n(entries + k, rgb_entry<code>(runs), __ATOMIC_RELAXED);
  }
}

template <const RgbCode& code>
std::uint8_t fill_coded(const CellLabeler& cells, std::uint32_t* entries, std::uint32_t word) {
  const std::uint32_t green = word >> 8 & 255, span = green / code.levels,
                      level = green % code.levels;
  const std::uint8_t red = word - green, blue = (word >> 16) - green;
  std::uint32_t* const row = entries + code.span_stride * span + code.blue_stride * blue;
  if (__atomic_load_n(row + red, __ATOMIC_RELAXED) == 0) {
    Ramps ramps;
    ramps.red = red / Ramps::kCount * Ramps::kCount;
    ramps.first_green = green - level;
    ramps.blue = blue;
    label_ramps(cells, ramps, code.levels);
    store_ramps<code>(ramps, row + ramps.red);
  }
  const std::uint32_t entry = __atomic_load_n(row + red, __ATOMIC_RELAXED);
  const auto past = [&](std::uint32_t run) {
    const std::uint32_t last =
        (entry >> (32 - (run + 1) * code.level_bits)) % (1 << code.level_bits);
    return level > (last ^ code.sign()) + run * code.excess();
  };
  return (entry >> (past(0) + past(1)) * code.label_bits) % (1 << code.label_bits) - 1;
}

}  // namespace

std::uint8_t fill_rgb(const CellLabeler& cells, RgbTable table, std::uint32_t word) {
  return table.wide ? fill_coded<kWideCode>(cells, table.entries, word)
                    : fill_coded<kNarrowCode>(cells, table.entries, word);
}

void fill_yuv(const CellLabeler& cells, YuvTable& table, YuvFormat format, std::uint8_t u,
              std::uint8_t v) {
  LumaRuns& place = table.runs[u | v << 8];
  if (__atomic_load_n(&place.lasts, __ATOMIC_RELAXED)) return;
  std::array<std::uint8_t, 256> lumas, us, vs;
  std::iota(lumas.begin(), lumas.end(), 0);
  us.fill(u);
  vs.fill(v);
  Words ramp;
  read_words(Image::i420(lumas.data(), us.data(), vs.data(), 256, 1, format), {0, 0, 256}, ramp);
  std::uint8_t room[256 + kSlack]{};
  const std::span labels(room, 256);
  cells.label(ramp, 256, room);

  CodedRun runs[LumaRuns::kRuns];
  if (!encode(labels, runs)) {
    const std::uint32_t slot = __atomic_add_fetch(&table.ramps_used, 1, __ATOMIC_RELAXED);
    if (slot < YuvTable::kRamps) {
      std::ranges::transform(labels, table.ramps[slot], [](int label) { return label + 1; });
      __atomic_store_n(&table.ramp_of[u | v << 8], slot, __ATOMIC_RELEASE);
    }
  }
  LumaRuns entry{std::uint64_t{255} << 56, 0};
  for (int k = 0; k < LumaRuns::kRuns; ++k) {
    entry.lasts |= std::uint64_t(runs[k].last ^ 128) << 8 * k;
    entry.labels |= std::uint64_t{runs[k].entry} << 8 * k;
  }
  __atomic_store_n(&place.labels, entry.labels, __ATOMIC_RELAXED);
  __atomic_store_n(&place.lasts, entry.lasts, __ATOMIC_RELAXED);
}

}  // namespace huelex
