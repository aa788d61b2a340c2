// Memoised labels.
// 1. A vector kernel looks a run of 8-bit pixels up in a table, and leaves gaps where it is empty.
// 2. The entries of those gaps are filled.
// 3. The few pixels that no entry has room for are labelled together, and are cached.
// The cells (cells.hpp) give the labels for steps 2 and 3, and those of deeper pixels, unless a run
// of them holds nothing but 8-bit levels.
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "color/reader.hpp"
#include "huelex/runtime.hpp"
#include "naming/filling.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

std::atomic<bool> use_tables = [] {
  const char* value = std::getenv("HUELEX_TABLES");
  return !value || std::string_view(value) != "0";
}();

// With more terms, most ramps overflow their entry, and the way through RGB is faster.
constexpr std::size_t kMaxTermsForRuns = 64;

std::uint8_t sample(const Channel& channel, std::ptrdiff_t x, std::ptrdiff_t y) {
  return static_cast<const std::uint8_t*>(
      channel.data)[y * channel.row_stride + x * channel.pixel_stride];
}

// Calls visit(i) for each label that is kUnlabeled.
template <class Visit>
void for_each_gap(const std::uint8_t* labels, std::size_t count, const Visit& visit) {
  for (std::size_t i = 0; i < count; ++i) {
    if (labels[i] != kUnlabeled) {
      const void* gap = std::memchr(labels + i, kUnlabeled, count - i);
      if (!gap) return;
      i = static_cast<const std::uint8_t*>(gap) - labels;
    }
    visit(i);
  }
}

// Closes the gaps that a lookup in the RGB table has left. Pixel i is word_at(i).
template <class WordAt>
void close_gaps(const CellLabeler& cells, RgbTable table, std::uint8_t* labels, std::size_t count,
                const WordAt& word_at) {
  Words words;
  std::size_t places[kBlock], held = 0;
  const auto slot = [&](std::uint32_t word) {
    return table.overflow + (word * 0x9e3779b1u >> (32 - kOverflowBits));  // Fibonacci hashing
  };
  const auto flush = [&] {
    std::uint8_t found[kBlock];
    cells.label(words, held, found);
    for (std::size_t k = 0; k < held; ++k) {
      labels[places[k]] = found[k];
      __atomic_store_n(slot(words.at[k]), words.at[k] << 8 | (found[k] + 1), __ATOMIC_RELAXED);
    }
    held = 0;
  };
  for_each_gap(labels, count, [&](std::size_t i) {
    const std::uint32_t word = word_at(i);
    if (word & kNoColor || (labels[i] = fill_rgb(cells, table, word)) != kUnlabeled) return;
    const std::uint32_t cached = __atomic_load_n(slot(word), __ATOMIC_RELAXED);
    if (cached >> 8 == word && (labels[i] = cached - 1) != kUnlabeled) return;
    words.at[held] = word;
    places[held++] = i;
    if (held == kBlock) flush();
  });
  if (held) flush();
}

}  // namespace

bool tables_enabled() noexcept { return use_tables; }
void enable_tables(bool enabled) noexcept { use_tables = enabled; }

Labeler::Labeler(const PreparedLexicon& prepared, const Image& like, std::size_t pixels)
    : prepared_(prepared), cells_{prepared} {
  if (like.encoding == Encoding::native || !tables_enabled()) return;
  std::size_t seen = prepared.pixels_seen.load(std::memory_order_relaxed);
  if (seen < kTablePixels) seen = prepared.pixels_seen += pixels;
  if (seen >= kCellPixels) cells_.table = prepared.cells.get();
  deep_ = !has_byte_colors(like);
  if (seen < kTablePixels || !cells_.table) return;
  if (like.encoding == Encoding::yuv && like.sample == Sample::u8 && like.chroma_shift_x &&
      like.yuv.transfer == Transfer::sdr && prepared.terms.size() <= kMaxTermsForRuns) {
    const int signal = static_cast<int>(like.yuv.primaries) * 3 + static_cast<int>(like.yuv.matrix);
    yuv_ = prepared.yuv_tables[signal * 2 + like.yuv.full_range].get();
    if (yuv_ && like.chroma_shift_y) rows_together_ = 2;
  } else if (prepared.terms.size() <= kMaxNarrowTerms) {
    if (auto* table = prepared.narrow_rgb_table.get()) rgb_ = {table->at, table->overflow, false};
  } else if (auto* table = prepared.wide_rgb_table.get()) {
    rgb_ = {table->at, table->overflow, true};
  }
}

double Labeler::pixel_ns() const noexcept {
  return yuv_           ? 0.1
         : rgb_.entries ? (deep_ ? 1 : 0.3)
                        : prepared_.direct_ns() / (cells_.table ? 3 : 1);
}

void Labeler::label(const Words& words, std::size_t count, std::uint8_t* labels) const {
  if (!rgb_.entries) return cells_.label(words, count, labels);
  if (table_kernels().look_up_words(rgb_, words, count, labels)) {
    close_gaps(cells_, rgb_, labels, count, [&](std::size_t i) { return words.at[i]; });
  }
}

void Labeler::label_row(const Image& image, Run run, std::uint8_t* labels) const {
  const TableKernels& kernels = table_kernels();
  if (rgb_.entries && image.encoding == Encoding::srgb && image.sample == Sample::u8 &&
      kernels.reads_directly(image)) {
    if (kernels.look_up_image(rgb_, image, run, labels)) {
      close_gaps(cells_, rgb_, labels, run.count, [&](std::size_t i) {
        const auto at = [&](int c) { return sample(image.channels[c], run.x + i, run.y); };
        return at(0) | at(1) << 8 | at(2) << 16;
      });
    }
    if (image.alpha.data) kernels.unlabel_transparent(image, run, labels);
    return;
  }
  for_each_block(run, [&](Run part, std::size_t done) {
    if (has_byte_colors(image)) {
      Words words;
      read_words(image, part, words);
      label(words, part.count, labels + done);
    } else {
      Planes planes;
      read_planes(image, part, planes);
      if (image.encoding == Encoding::native) {
        score_kernels().label(prepared_.ellipsoids(), planes, part.count, labels + done);
      } else {
        cells_.label(planes, part.count, labels + done);
      }
    }
  });
}

void Labeler::label_deep(const Image& image, Run run, std::uint8_t* labels) const {
  Levels levels;
  for (std::size_t done = 0; done < run.count; done += Levels::kPixels) {
    const Run part{run.x + done, run.y, std::min(Levels::kPixels, run.count - done)};
    if (read_levels(image, part, levels)) {
      label_row(levels.image, {0, 0, part.count}, labels + done);
    } else {
      label_row(image, part, labels + done);
    }
  }
}

void Labeler::label_yuv(const Image& image, Run run, std::uint8_t* labels, std::size_t rows,
                        std::size_t stride) const {
  if (!table_kernels().look_up_yuv(*yuv_, image, run, rows, labels, stride)) return;
  bool unknown = false;
  for (std::size_t row = 0; row < rows; ++row) {
    std::uint8_t* const line = labels + row * stride;
    for_each_gap(line, run.count, [&](std::size_t i) {
      const std::size_t x = run.x + i, y = run.y >> image.chroma_shift_y;
      line[i] = fill_yuv(cells_, *yuv_, image.yuv, sample(image.channels[0], x, run.y + row),
                         sample(image.channels[1], x / 2, y), sample(image.channels[2], x / 2, y));
      unknown |= line[i] == kUnlabeled;
    });
  }
  if (!unknown) return;
  // There was no room for a ramp, or another thread is still writing an entry.
  for (std::size_t row = 0; row < rows; ++row) {
    for_each_block({run.x, run.y + row, run.count}, [&](Run part, std::size_t done) {
      std::uint8_t* const block = labels + row * stride + done;
      if (std::memchr(block, kUnlabeled, part.count)) label_row(image, part, block);
    });
  }
}

void Labeler::label(const Image& image, Run run, std::uint8_t* labels, std::size_t rows,
                    std::size_t stride) const {
  if (deep_ && rgb_.entries) return label_deep(image, run, labels);
  if (!yuv_) return label_row(image, run, labels);
  for (std::size_t done = 0; done < run.count; done += kMaxYuvRun) {
    const Run part{run.x + done, run.y, std::min(kMaxYuvRun, run.count - done)};
    label_yuv(image, part, labels + done, rows, stride);
  }
}

}  // namespace huelex
