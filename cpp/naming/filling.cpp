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
std::uint32_t rgb_entry(std::array<CodedRun, RgbCode::kRuns> runs, std::uint32_t first_green) {
  constexpr std::uint8_t kLast = code.levels - 1;
  auto& [first, second, third] = runs;
  std::uint32_t entry;
  if constexpr (code.levels == kNarrowCode.levels) {
    const std::uint32_t sixth = first_green & 32;
    entry = (sixth | first.last) << 10 | (sixth | second.last) << 26;
  } else {
    if (first.last > kLast - kWideExcess) {
      third.entry = second.last == kLast ? second.entry : 0;
      second = first;
      first.last = kLast - kWideExcess;
    } else if (second.last < kWideExcess) {
      first = {second.last, 0, 0};
      second = third;
    }
    entry = std::uint32_t{first.last} << 28 | (second.last - kWideExcess) << 24;
  }
  for (int k = 0; k < RgbCode::kRuns; ++k) entry |= runs[k].entry << code.label_shifts[k];
  return entry;
}

// Finds the runs of all the ramps at once, and leaves those that have too many to `encode`. `rows`
// has their labels + 1, level after level.
template <const RgbCode& code>
void store_ramps(const std::uint8_t* rows, std::uint32_t first_green, std::uint32_t* entries) {
  using Row = std::int8_t __attribute__((vector_size(Ramps::kCount), may_alias));
  constexpr std::uint8_t kLast = code.levels - 1;
  const auto row = [&](std::uint32_t level) { return reinterpret_cast<const Row*>(rows)[level]; };
  const auto run = [](std::uint8_t last, std::uint8_t entry) { return CodedRun{last, entry, 0}; };
  if (std::memcmp(rows, rows + 1, code.levels * Ramps::kCount - 1) == 0) {
    const CodedRun all = run(kLast, rows[0]);
    const std::uint32_t entry = rgb_entry<code>({all, all, all}, first_green);
    for (std::uint32_t k = 0; k < Ramps::kCount; ++k)
      __atomic_store_n(entries + k, entry, __ATOMIC_RELAXED);
    return;
  }
  Row borders{}, first_last{}, second_last{}, second = row(0);
#pragma GCC unroll 32
  for (std::uint32_t level = 1; level <= kLast; ++level) {
    borders -= row(level) != row(level - 1);  // true is -1
    first_last -= borders < 1;
    const Row early = borders < 2;
    second_last -= early;
    second ^= (second ^ row(level)) & early;
  }
#pragma GCC unroll 8
  for (std::uint32_t k = 0; k < Ramps::kCount; ++k) {
    std::uint32_t entry = rgb_entry<code>(
        {run(first_last[k], row(0)[k]), run(second_last[k], second[k]), run(kLast, row(kLast)[k])},
        first_green);
    if (borders[k] >= RgbCode::kRuns) [[unlikely]] {
      std::uint8_t labels[code.levels + kSlack]{};
      for (std::uint32_t level = 0; level <= kLast; ++level)
        labels[level] = rows[level * Ramps::kCount + k] - 1;
      std::array<CodedRun, RgbCode::kRuns> runs;
      encode({labels, code.levels}, runs);
      entry = rgb_entry<code>(runs, first_green);
    }
    __atomic_store_n(entries + k, entry, __ATOMIC_RELAXED);
  }
}

// `red` and `blue` are less green.
template <const RgbCode& code>
__attribute__((noinline)) void fill_ramps(const CellLabeler& cells, std::uint32_t red,
                                          std::uint32_t first_green, std::uint32_t blue,
                                          std::uint32_t* entries) {
  constexpr std::uint32_t kRow = Ramps::kCount;
  const std::uint32_t skipped = first_green % 4, g = first_green - skipped;
  const std::uint32_t levels = std::min(code.levels, 256 - first_green);
  Ramps ramps;
  ramps.first = (red + g) % 256 | g << 8 | (blue + g) % 256 << 16;
  ramps.levels = (skipped + levels + 3) / 4 * 4;
  cells.label(ramps);
  std::uint8_t* const rows = ramps.labels + skipped * kRow;
  for (std::uint32_t level = levels; level < code.levels; ++level) {  // the last span may be short
    std::memcpy(rows + level * kRow, rows + (levels - 1) * kRow, kRow);
  }
  store_ramps<code>(rows, first_green, entries);
}

template <const RgbCode& code>
std::uint8_t fill_coded(const CellLabeler& cells, std::uint32_t* entries, std::uint32_t word) {
  const std::uint32_t green = word >> 8 & 255, span = green / code.levels,
                      level = green % code.levels;
  const std::uint8_t red = word - green, blue = (word >> 16) - green;
  std::uint32_t* const row = entries + code.span_stride * span + code.blue_stride * blue;
  if (__atomic_load_n(row + red, __ATOMIC_RELAXED) == 0) {
    const std::uint32_t first = red / Ramps::kCount * Ramps::kCount;
    fill_ramps<code>(cells, first, green - level, blue, row + first);
  }
  const std::uint32_t entry = __atomic_load_n(row + red, __ATOMIC_RELAXED);
  const int run = code.levels == kNarrowCode.levels
                      ? (level > (entry >> 10 & 31)) + (level > (entry >> 26 & 31))
                      : (level > entry >> 28) + (level > (entry >> 24 & 15) + kWideExcess);
  return (entry >> code.label_shifts[run]) % (1 << code.label_bits) - 1;
}

}  // namespace

std::uint8_t fill_rgb(const CellLabeler& cells, RgbTable table, std::uint32_t word) {
  return table.wide ? fill_coded<kWideCode>(cells, table.entries, word)
                    : fill_coded<kNarrowCode>(cells, table.entries, word);
}

std::uint8_t fill_yuv(const CellLabeler& cells, YuvTable& table, YuvFormat format, std::uint8_t y,
                      std::uint8_t u, std::uint8_t v) {
  const std::uint32_t key = u + v * YuvTable::kStride;
  LumaRuns& place = table.runs[key];
  if (const std::uint64_t lasts = __atomic_load_n(&place.lasts, __ATOMIC_RELAXED)) {
    if (const int ramp = __atomic_load_n(table.ramp_of + key, __ATOMIC_ACQUIRE))
      return table.ramps[ramp][y] - 1;
    int shift = 0;
    for (int k = 0; k < LumaRuns::kRuns - 1; ++k)
      shift += 8 * (y > std::uint8_t(lasts >> 8 * k ^ 128));
    return (__atomic_load_n(&place.labels, __ATOMIC_RELAXED) >> shift) - 1;
  }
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
      __atomic_store_n(&table.ramp_of[key], slot, __ATOMIC_RELEASE);
    }
  }
  LumaRuns entry{std::uint64_t{255} << 56, 0};
  for (int k = 0; k < LumaRuns::kRuns; ++k) {
    entry.lasts |= std::uint64_t(runs[k].last ^ 128) << 8 * k;
    entry.labels |= std::uint64_t{runs[k].entry} << 8 * k;
  }
  __atomic_store_n(&place.labels, entry.labels, __ATOMIC_RELAXED);
  __atomic_store_n(&place.lasts, entry.lasts, __ATOMIC_RELAXED);
  return labels[y];
}

}  // namespace huelex
