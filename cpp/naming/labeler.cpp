// Memoised labels. An 8-bit colour is looked up in a table, and a miss fills its entry through the
// direct kernel: a cell of 4 x 4 x 4 colours in RGB, or in YUV the run-length code of the labels
// along luma for one chroma pair.
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string_view>

#include "color/reader.hpp"
#include "huelex/runtime.hpp"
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

// The first kUnlabeled in [begin, end), or null.
std::uint8_t* find_unlabeled(std::uint8_t* begin, std::uint8_t* end) {
  return static_cast<std::uint8_t*>(std::memchr(begin, kUnlabeled, end - begin));
}

// Packs a ramp of labels. Returns false if it had to give up some short runs as "not known".
bool pack_runs(const std::array<std::uint8_t, 256>& labels, LumaRuns& packed) {
  struct Stretch {
    std::uint8_t last, entry;
    std::uint16_t known;
  } runs[256];
  int count = 0;
  for (int y = 0, first = 0; y < 256; ++y) {
    if (y < 255 && labels[y] == labels[y + 1]) continue;
    runs[count++] = {std::uint8_t(y), std::uint8_t(labels[y] + 1), std::uint16_t(y + 1 - first)};
    first = y + 1;
  }
  const bool whole = count <= LumaRuns::kRuns;
  for (; count > LumaRuns::kRuns; --count) {
    const auto loss = [&](int k) { return runs[k].known + runs[k + 1].known; };
    int least = 0;
    for (int k = 1; k + 1 < count; ++k) least = loss(k) < loss(least) ? k : least;
    runs[least] = {runs[least + 1].last, 0, 0};
    std::copy(runs + least + 2, runs + count, runs + least + 1);
  }
  for (int k = 0; k < LumaRuns::kRuns; ++k) {
    const Stretch& run = runs[std::min(k, count - 1)];
    if (k + 1 < LumaRuns::kRuns) packed.last[k] = run.last - 128;
    packed.labels[k] = run.entry;
  }
  packed.filled = 255;
  return whole;
}

}  // namespace

bool tables_enabled() noexcept { return use_tables; }
void enable_tables(bool enabled) noexcept { use_tables = enabled; }

Labeler::Labeler(const PreparedLexicon& prepared, const Image& like, std::size_t pixels)
    : prepared_(prepared) {
  if (!has_byte_colors(like) || !tables_enabled()) return;
  // A table costs about as much to start as this many pixels do without one.
  if (prepared.pixels_seen.load(std::memory_order_relaxed) < kTablePixels &&
      (prepared.pixels_seen += pixels) < kTablePixels) {
    return;
  }
  if (like.encoding == Encoding::yuv && like.sample == Sample::u8 && like.chroma_shift_x &&
      is_srgb(like.yuv) && prepared.terms.size() <= kMaxTermsForRuns) {
    yuv_ = prepared.yuv_tables[static_cast<int>(like.yuv.matrix)][like.yuv.full_range].get();
    if (yuv_ && like.chroma_shift_y) rows_together_ = 2;
  } else {
    rgb_ = prepared.rgb_table.get();
  }
}

double Labeler::pixel_ns() const noexcept {
  return yuv_ ? 0.1 : rgb_ ? 0.3 : prepared_.direct_ns();
}

void Labeler::label(const Words& words, std::size_t count, std::uint8_t* labels) const {
  if (!rgb_) return prepared_.label_words(words, count, labels);
  if (!table_kernels().look_up_words(rgb_->at, words, count, labels)) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (labels[i] != kUnlabeled || words.at[i] & kNoColor) continue;
    const std::uint32_t index = table_index(words.at[i]), first = index / kCell * kCell;
    labels[i] = rgb_->at[index] - 1;
    if (labels[i] != kUnlabeled) continue;
    Words cell;
    std::uint8_t entries[kCell];
    for (std::uint32_t k = 0; k < kCell; ++k) cell.at[k] = table_index(first + k);
    prepared_.label_words(cell, kCell, entries);
    labels[i] = entries[index - first];
    for (std::uint8_t& entry : entries) ++entry;
    std::memcpy(rgb_->at + first, entries, kCell);
  }
}

void Labeler::label_row(const Image& image, Run run, std::uint8_t* labels) const {
  const int unknown = rgb_ && image.encoding == Encoding::srgb
                          ? table_kernels().look_up_packed(rgb_->at, image, run, labels)
                          : -1;
  if (unknown == 0) return;
  for_each_block(run, [&](Run part, std::size_t done) {
    if (unknown > 0 && !find_unlabeled(labels + done, labels + done + part.count)) return;
    if (has_byte_colors(image)) {
      Words words;
      read_words(image, part, words);
      label(words, part.count, labels + done);
    } else {
      Planes planes;
      read_colors(image, prepared_.space, part, planes);
      score_kernels().label(prepared_.ellipsoids(), planes, part.count, labels + done);
    }
  });
}

std::array<std::uint8_t, 256> Labeler::fill_yuv(YuvFormat format, std::uint8_t u,
                                                std::uint8_t v) const {
  std::array<std::uint8_t, 256> lumas, us, vs, labels;
  std::iota(lumas.begin(), lumas.end(), 0);
  us.fill(u);
  vs.fill(v);
  Words words;
  read_words(Image::i420(lumas.data(), us.data(), vs.data(), 256, 1, format), {0, 0, 256}, words);
  prepared_.label_words(words, 256, labels.data());
  LumaRuns runs;
  if (!pack_runs(labels, runs)) {
    std::ranges::transform(labels, yuv_->ramps[u | v << 8], [](int label) { return label + 1; });
  }
  yuv_->runs[u | v << 8] = runs;
  return labels;
}

void Labeler::label(const Image& image, Run run, std::uint8_t* labels, std::size_t rows,
                    std::size_t stride) const {
  if (!yuv_) return label_row(image, run, labels);
  for (std::size_t done = 0; done < run.count; done += kMaxYuvRun, labels += kMaxYuvRun) {
    const Run part{run.x + done, run.y, std::min(kMaxYuvRun, run.count - done)};
    // The first time, fill the empty entries. Gaps after that are entries that another thread is
    // still writing.
    for (bool again : {false, true}) {
      if (!table_kernels().look_up_yuv(*yuv_, image, part, rows, labels, stride)) break;
      for (std::size_t row = 0; row < rows; ++row) {
        std::uint8_t *const first = labels + row * stride, *const end = first + part.count;
        for (std::uint8_t* gap = first; (gap = find_unlabeled(gap, end)); ++gap) {
          const std::size_t x = part.x + (gap - first), y = part.y >> image.chroma_shift_y;
          const std::uint8_t u = sample(image.channels[1], x / 2, y),
                             v = sample(image.channels[2], x / 2, y);
          if (!again && yuv_->runs[u | v << 8].filled) continue;
          *gap = fill_yuv(image.yuv, u, v)[sample(image.channels[0], x, part.y + row)];
        }
      }
    }
  }
}

}  // namespace huelex
