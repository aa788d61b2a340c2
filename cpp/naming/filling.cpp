// Run-length coding of labels, with a fixed number of runs.
// 1. The direct kernel labels the ramp of colours that an entry covers.
// 2. While the ramp has too many runs, its two shortest neighbours become one that is "not known".
// 3. The entry is published by atomic stores. Threads that race write the same bits, so there is
//    no lock, no frame waits for a whole table, and a fork is safe at any moment.
#include "naming/filling.hpp"

#include <array>
#include <numeric>
#include <span>

#include "color/reader.hpp"

namespace huelex {
namespace {

struct CodedRun {
  std::uint8_t last, entry;  // label + 1, or 0
  std::uint16_t known;       // its length, or 0
};

// Fills `coded`, repeating the last run if there are too few. Returns false if it gave some up.
bool encode(std::span<const std::uint8_t> labels, std::span<CodedRun> coded) {
  CodedRun runs[256];
  std::size_t count = 0;
  for (std::size_t i = 0, first = 0; i < labels.size(); ++i) {
    if (i + 1 < labels.size() && labels[i] == labels[i + 1]) continue;
    runs[count++] = {std::uint8_t(i), std::uint8_t(labels[i] + 1), std::uint16_t(i + 1 - first)};
    first = i + 1;
  }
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
std::uint8_t fill_coded(const PreparedLexicon& lexicon, std::uint32_t* entries,
                        std::uint32_t word) {
  constexpr std::uint32_t kLevels = 1 << code.level_bits, kMiddle = kLevels / 2;
  const std::uint32_t green = word >> 8 & 255, level = green % kLevels, first = green - level;
  const std::uint8_t red = word - green, blue = (word >> 16) - green;
  std::uint32_t* const place = entries + red + code.green_stride * first + code.blue_stride * blue;
  const auto last_shift = [](int run) { return 32 - (run + 1) * code.level_bits; };

  std::uint32_t entry = __atomic_load_n(place, __ATOMIC_RELAXED);
  if (entry == 0) {
    Words ramp;
    for (std::uint32_t i = 0, g = first; i < kLevels; ++i, ++g) {
      ramp.at[i] = ((red + g) & 255) | g << 8 | ((blue + g) & 255) << 16;
    }
    std::uint8_t labels[kLevels];
    lexicon.label_words(ramp, kLevels, labels);
    CodedRun runs[RgbCode::kRuns];
    encode(labels, runs);
    for (int k = 0; k < RgbCode::kRuns; ++k) {
      entry |= std::uint32_t{runs[k].entry} << k * code.label_bits;
      if (k + 1 < RgbCode::kRuns) entry |= (runs[k].last ^ kMiddle) << last_shift(k);
    }
    __atomic_store_n(place, entry, __ATOMIC_RELAXED);
  }
  const auto past = [&](int run) {
    return level > ((entry >> last_shift(run)) % kLevels ^ kMiddle);
  };
  return (entry >> (past(0) + past(1)) * code.label_bits) % (1 << code.label_bits) - 1;
}

}  // namespace

std::uint8_t fill_rgb(const PreparedLexicon& lexicon, RgbTable table, std::uint32_t word) {
  return table.wide ? fill_coded<kWideCode>(lexicon, table.entries, word)
                    : fill_coded<kNarrowCode>(lexicon, table.entries, word);
}

void fill_yuv(const PreparedLexicon& lexicon, YuvTable& table, YuvFormat format, std::uint8_t u,
              std::uint8_t v) {
  LumaRuns& place = table.runs[u | v << 8];
  if (__atomic_load_n(&place.lasts, __ATOMIC_RELAXED)) return;
  std::array<std::uint8_t, 256> lumas, us, vs, labels;
  std::iota(lumas.begin(), lumas.end(), 0);
  us.fill(u);
  vs.fill(v);
  Words ramp;
  read_words(Image::i420(lumas.data(), us.data(), vs.data(), 256, 1, format), {0, 0, 256}, ramp);
  lexicon.label_words(ramp, 256, labels.data());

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
