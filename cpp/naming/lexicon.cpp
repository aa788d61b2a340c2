#include "huelex/lexicon.hpp"

#include <cstdlib>

#include "color/reader.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

// Covers the image in parallel with tiles of one or two rows. Calls start() for each chunk of
// tiles, and on what it returns, tile(view, run, rows, index) for each and then finish().
template <class Start>
void for_each_tile(const Labeler& labeler, const Image& image, int threads, const Start& start) {
  if (image.width == 0 || image.height == 0) return;
  const Image view = flattened(image);
  const std::size_t rows = labeler.rows_together(), longest = kMaxRun / rows;
  const std::size_t per_row = (view.width + longest - 1) / longest;
  const double tile_ns = 20 + labeler.pixel_ns() * rows * view.width / per_row;
  parallel_for(per_row * ((view.height + rows - 1) / rows), tile_ns, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 auto chunk = start();
                 for (std::size_t item = begin; item < end; ++item) {
                   const std::size_t y = item / per_row * rows, x = item % per_row * longest;
                   chunk.tile(view, Run{x, y, std::min(longest, view.width - x)},
                              std::min(rows, view.height - y), y * view.width + x);
                 }
                 chunk.finish();
               });
}

struct Writer {
  const Labeler& labeler;
  std::uint8_t* labels;

  void tile(const Image& view, Run run, std::size_t rows, std::size_t index) {
    labeler.label(view, run, labels + index, rows, view.width);
  }
  void finish() {}
};

// Gathers the labels of short rows, because counting has a cost for each call.
struct Counter {
  Counter(const Labeler& labeler, const std::uint8_t* mask, std::size_t terms,
          std::uint64_t* totals)
      : labeler(labeler), mask(mask), terms(terms), totals(totals) {}

  void tile(const Image& view, Run run, std::size_t rows, std::size_t index) {
    if (held + rows * run.count > kMaxRun) flush();
    labeler.label(view, run, labels + held, rows, run.count);
    for (std::size_t row = 0; row < rows; ++row, held += run.count) {
      if (mask) std::copy_n(mask + index + row * view.width, run.count, kept + held);
    }
  }
  void flush() {
    label_kernels().count(labels, mask ? kept : nullptr, held, terms, counts);
    held = 0;
  }
  void finish() {
    flush();
    for (std::size_t t = 0; t < terms; ++t) {
      if (counts[t]) __atomic_fetch_add(totals + t, counts[t], __ATOMIC_RELAXED);
    }
  }

  const Labeler& labeler;
  const std::uint8_t* mask;
  std::size_t terms, held = 0;
  std::uint64_t* totals;
  std::uint64_t counts[kMaxTerms]{};
  alignas(64) std::uint8_t labels[kMaxRun], kept[kMaxRun];
};

// A turned or mirrored view is labelled in the order of its memory, a tile at a time, and only the
// labels are turned. Returns false for any other image.
bool label_turned(const Labeler& labeler, const Image& image, std::uint8_t* labels, int threads) {
  const Channel& first = image.channels[0];
  const bool sideways =
      first.row_stride != 0 && std::abs(first.row_stride) < std::abs(first.pixel_stride);
  const bool backwards = (sideways ? first.row_stride : first.pixel_stride) < 0;
  if (image.encoding == Encoding::yuv || !(sideways || backwards) ||
      std::min(image.width, image.height) < 16)
    return false;
  Image stored = image;
  if (sideways) std::swap(stored.width, stored.height);
  for (Channel* c : {stored.channels, stored.channels + 1, stored.channels + 2, &stored.alpha}) {
    if (sideways) std::swap(c->row_stride, c->pixel_stride);
    if (!backwards || !c->data) continue;
    c->data = static_cast<const char*>(c->data) +
              static_cast<std::ptrdiff_t>(stored.width - 1) * c->pixel_stride;
    c->pixel_stride = -c->pixel_stride;
  }
  constexpr std::size_t kRows = 64, kColumns = 1024;
  const std::size_t across = (stored.width + kColumns - 1) / kColumns;
  const auto label_tile = [&](std::size_t x, std::size_t y) {
    const std::size_t columns = std::min(kColumns, stored.width - x),
                      rows = std::min(kRows, stored.height - y);
    alignas(64) std::uint8_t tile[kRows][kColumns + 64];  // padded, to spread over the cache's sets
    for (std::size_t row = 0; row < rows; ++row)
      labeler.label(stored, {x, y + row, columns}, tile[row]);
    const std::size_t start = backwards ? stored.width - x - columns : x;
    Channel view{&tile[0][backwards ? columns - 1 : 0], sizeof tile[0], backwards ? -1 : 1};
    if (!sideways)
      return rotate_kernels().copy_u8(view, columns, rows, labels + y * image.width + start,
                                      image.width);
    std::swap(view.row_stride, view.pixel_stride);
    rotate_kernels().copy_u8(view, rows, columns, labels + start * image.width + y, image.width);
  };
  parallel_for(across * ((stored.height + kRows - 1) / kRows),
               labeler.pixel_ns() * kRows * stored.width / across, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 for (std::size_t i = begin; i < end; ++i)
                   label_tile(i % across * kColumns, i / across * kRows);
               });
  return true;
}

void score_image(const PreparedLexicon& prepared, const Image& image, bool sigmoid, float* out,
                 int threads) {
  for_each_block(image, 2 * prepared.direct_ns(), threads,
                 [&](const Image& view, Run run, std::size_t index, int) {
                   Planes planes;
                   read_colors(view, prepared.space, run, planes);
                   score_kernels().score(prepared.ellipsoids(), planes, run.count, sigmoid,
                                         out + index * prepared.terms.size());
                 });
}

}  // namespace

Lexicon::Lexicon(std::vector<Term> terms, Space space)
    : prepared_(std::make_shared<const PreparedLexicon>(std::move(terms), space)) {}

std::span<const Term> Lexicon::terms() const noexcept { return prepared_->terms; }

Space Lexicon::space() const noexcept { return prepared_->space; }

std::uint8_t Lexicon::label(std::uint8_t r, std::uint8_t g, std::uint8_t b) const {
  Words words;
  std::fill_n(words.at, 16, r | g << 8 | b << 16);
  std::uint8_t label;
  prepared_->label_words(words, 1, &label);
  return label;
}

void Lexicon::label(const Image& image, std::uint8_t* labels, int threads) const {
  const Labeler labeler(*prepared_, image, image.width * image.height);
  if (label_turned(labeler, image, labels, threads)) return;
  for_each_tile(labeler, image, threads, [&] { return Writer{labeler, labels}; });
}

void Lexicon::scores(const Image& image, float* out, int threads) const {
  score_image(*prepared_, image, false, out, threads);
}

void Lexicon::memberships(const Image& image, float* out, int threads) const {
  score_image(*prepared_, image, true, out, threads);
}

void Lexicon::count(const Image& image, const std::uint8_t* mask, std::uint64_t* counts,
                    int threads) const {
  const Labeler labeler(*prepared_, image, image.width * image.height);
  for_each_tile(labeler, image, threads, [&] { return Counter(labeler, mask, size(), counts); });
}

void Lexicon::reserve_tables(const Image& like) const {
  Labeler(*prepared_, like, Labeler::kTablePixels);
}

std::size_t Lexicon::table_bytes() const noexcept {
  std::size_t bytes = prepared_->cells.mapped_bytes() + prepared_->narrow_rgb_table.mapped_bytes() +
                      prepared_->wide_rgb_table.mapped_bytes();
  for (const auto& table : prepared_->yuv_tables) bytes += table.mapped_bytes();
  return bytes;
}

}  // namespace huelex
