#include <cstdlib>
#include <cstring>
#include <string_view>

#include "color/reader.hpp"
#include "huelex/runtime.hpp"
#include "naming/model.hpp"

namespace huelex {
namespace {

std::atomic<bool> use_tables = [] {
  const char* value = std::getenv("HUELEX_TABLES");
  return !value || std::string_view(value) != "0";
}();

std::uint8_t sample(const Channel& channel, std::ptrdiff_t x, std::ptrdiff_t y) {
  return static_cast<const std::uint8_t*>(
      channel.data)[y * channel.row_stride + x * channel.pixel_stride];
}

bool has_unlabeled(const std::uint8_t* labels, std::size_t count) {
  return std::memchr(labels, kUnlabeled, count) != nullptr;
}

}  // namespace

bool tables_enabled() noexcept { return use_tables; }
void enable_tables(bool enabled) noexcept { use_tables = enabled; }

Labeler::Labeler(const Lexicon::Model& model, const Image& like, std::size_t pixels)
    : model_(model) {
  if (!has_byte_colors(like) || !tables_enabled()) return;
  // A table costs about as much to start as this many pixels do without one.
  if (model.pixels_seen.load(std::memory_order_relaxed) < kTablePixels &&
      (model.pixels_seen += pixels) < kTablePixels) {
    return;
  }
  rgb_ = static_cast<std::uint8_t*>(model.rgb_table.get());
  if (like.encoding == Encoding::yuv && like.sample == Sample::u8 && like.chroma_shift_x) {
    if (!is_srgb(like.yuv)) return;
    const auto& pages = model.yuv_tables[static_cast<int>(like.yuv.matrix)][like.yuv.full_range];
    yuv_ = static_cast<LumaRuns*>(pages.get());
    if (yuv_ && like.chroma_shift_y) rows_together_ = 2;
  }
}

double Labeler::pixel_ns() const noexcept { return yuv_ ? 0.1 : rgb_ ? 0.3 : model_.direct_ns(); }

void Labeler::label(const Words& words, std::size_t count, std::uint8_t* labels) const {
  if (!rgb_) return model_.label_words(words, count, labels);
  if (!table_kernels().look_up_words(rgb_, words, count, labels)) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (labels[i] != kUnlabeled || words.at[i] & kNoColor) continue;
    const std::uint32_t index = table_index(words.at[i]), first = index / kCell * kCell;
    labels[i] = rgb_[index] - 1;
    if (labels[i] != kUnlabeled) continue;
    Words cell;
    std::uint8_t entries[kCell];
    for (std::uint32_t k = 0; k < kCell; ++k) cell.at[k] = table_index(first + k);
    model_.label_words(cell, kCell, entries);
    labels[i] = entries[index - first];
    for (std::uint8_t& entry : entries) ++entry;
    std::memcpy(rgb_ + first, entries, kCell);
  }
}

void Labeler::label_row(const Image& image, Run run, std::uint8_t* labels) const {
  const int unknown = rgb_ && image.encoding == Encoding::srgb
                          ? table_kernels().look_up_packed(rgb_, image, run, labels)
                          : -1;
  if (unknown == 0) return;
  for_each_block(run, [&](Run part, std::size_t done) {
    if (unknown > 0 && !has_unlabeled(labels + done, part.count)) return;
    if (has_byte_colors(image)) {
      Words words;
      read_words(image, part, words);
      label(words, part.count, labels + done);
    } else {
      Planes planes;
      read_colors(image, model_.space, part, planes);
      score_kernels().label(model_.ellipsoids(), planes, part.count, labels + done);
    }
  });
}

void Labeler::fill_luma_runs(const Image& image, Run run) const {
  static constexpr auto kRamp = [] {
    std::array<std::uint8_t, 256> ramp{};
    for (int i = 0; i < 256; ++i) ramp[i] = i;
    return ramp;
  }();
  for (std::size_t x = run.x / 2; 2 * x < run.x + run.count; ++x) {
    const std::uint8_t u = sample(image.channels[1], x, run.y >> image.chroma_shift_y);
    const std::uint8_t v = sample(image.channels[2], x, run.y >> image.chroma_shift_y);
    LumaRuns& entry = yuv_[u | v << 8];
    if (entry.filled) continue;
    std::uint8_t us[128], vs[128], labels[256];
    std::memset(us, u, sizeof us);
    std::memset(vs, v, sizeof vs);
    Words words;
    read_words(Image::i420(kRamp.data(), us, vs, 256, 1, image.yuv), {0, 0, 256}, words);
    model_.label_words(words, 256, labels);

    LumaRuns runs{{127, 127, 127, 127, 127, 127, 127}, 255, {std::uint8_t(labels[0] + 1)}};
    for (int y = 1, k = 0; y < 256; ++y) {
      if (labels[y] == labels[y - 1]) continue;
      if (k == LumaRuns::kRuns - 1) {
        runs.labels[k] = 0;  // too many runs: the rest of this ramp goes by way of RGB
        break;
      }
      runs.last[k] = y - 1 - 128;
      runs.labels[++k] = labels[y] + 1;
    }
    entry = runs;
  }
}

void Labeler::label(const Image& image, Run run, std::uint8_t* labels, std::size_t rows,
                    std::size_t stride) const {
  if (!yuv_ || run.x % 2) {
    // The YUV table starts on an even column; whatever it cannot take goes by way of RGB.
    const std::size_t count = yuv_ ? 1 : run.count;
    for (std::size_t row = 0; row < rows; ++row) {
      label_row(image, {run.x, run.y + row, count}, labels + row * stride);
    }
    run = {run.x + count, run.y, run.count - count};
    labels += count;
  }
  const auto look_up = [&](Run part) {
    return table_kernels().look_up_yuv(yuv_, image, part, rows, labels + (part.x - run.x), stride);
  };
  for (std::size_t done = 0; done < run.count; done += kLongestYuvRun) {
    const Run stretch{run.x + done, run.y, std::min(kLongestYuvRun, run.count - done)};
    if (!look_up(stretch)) continue;
    for_each_block(stretch, [&](Run part, std::size_t) {
      bool filled = false;
      for (std::size_t row = 0; row < rows; ++row) {
        std::uint8_t* const to = labels + row * stride + (part.x - run.x);
        if (!filled && has_unlabeled(to, part.count)) {
          fill_luma_runs(image, part);
          look_up(part);
          filled = true;
        }
      }
      for (std::size_t row = 0; filled && row < rows; ++row) {
        std::uint8_t* const to = labels + row * stride + (part.x - run.x);
        if (has_unlabeled(to, part.count)) label_row(image, {part.x, part.y + row, part.count}, to);
      }
    });
  }
}

}  // namespace huelex
