#include "context/tiles.hpp"

#include "color/reader.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

std::size_t blocks_across(const Image& image) { return (image.width + kBlock - 1) / kBlock; }

// The first pixel of a quad, on a side of `size` pixels. Quads meet at the centres of the nodes.
std::size_t quad_start(std::size_t quad, std::size_t size) {
  return quad == 0 ? 0 : std::min(size, ((2 * quad - 1) * size + kSide - 1) / (2 * kSide));
}

// Tiles are remembered in the order in which they are labelled.
std::size_t first_memory(const Image& image, std::size_t top, std::size_t rows, std::size_t block) {
  return top * blocks_across(image) + block * rows;
}

// With nothing to correct, a row of quads goes through the frame's own table in whole rows.
void label_steadily(const PreparedLexicon& lexicon, const Image& image, RowMemory* memory,
                    std::uint8_t* labels, int threads) {
  const Labeler labeler(lexicon, image, Labeler::kTablePixels);
  const TileKernels& kernels = tile_kernels();
  const std::size_t width = image.width;
  const auto label_band = [&](std::size_t top, std::size_t rows) {
    for (std::size_t y = top, n; y < top + rows; y += n) {
      n = y % 2 ? 1 : std::min(labeler.rows_together(), top + rows - y);
      labeler.label(image, {0, y, width}, labels + y * width, n, width);
    }
    RowMemory* row = memory + first_memory(image, top, rows, 0);
    for (std::size_t x = 0; x < width; x += kBlock) {
      for (std::size_t y = top; y < top + rows; ++y, ++row) {
        const Run run{x, y, std::min(kBlock, width - x)};
        Channels channels;
        channel_kernels().read(image, run, 1, &channels);
        kernels.watch_channels(channels, run.count, *row);
        kernels.hold(*row, run.count, labels + y * width + x);
      }
    }
  };
  parallel_for(kSide + 1, (0.3 + labeler.pixel_ns()) * width * image.height / kSide, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 for (std::size_t i = begin; i < end; ++i) {
                   const std::size_t top = quad_start(i, image.height);
                   label_band(top, quad_start(i + 1, image.height) - top);
                 }
               });
}

class TileLabeler {
 public:
  TileLabeler(const Labeler& labeler, const Image& image, const PreparedLight& light,
              const TileOptions& options, std::uint8_t* labels)
      : labeler_(labeler), image_(image), light_(light), options_(options), labels_(labels) {}

  void label(std::size_t quad_row, std::size_t block) {
    const std::size_t x = block * kBlock, count = std::min(kBlock, image_.width - x);
    const std::size_t top = quad_start(quad_row, image_.height);
    const std::size_t rows = quad_start(quad_row + 1, image_.height) - top;
    if (rows == 0) return;
    const TileKernels& kernels = tile_kernels();
    std::uint8_t* const out = labels_ + top * image_.width + x;
    RowMemory* const memory =
        options_.memory ? options_.memory + first_memory(image_, top, rows, block) : nullptr;
    if (options_.analysis) {
      find_columns(x);
      kernels.expand(options_.analysis->offers(), quad_row, count, corners_);
    }
    for (std::size_t y = 0; y < rows; y += TileRows::kMaxRows) {
      const TileRows part{.width = count,
                          .height = std::min(TileRows::kMaxRows, rows - y),
                          .labels = out + y * image_.width,
                          .stride = image_.width,
                          .memory = memory ? memory + y : nullptr,
                          .wake = options_.renewed};
      read(x, top + y, part);
      options_.analysis ? label_in_context(quad_row, part) : label_alone(part);
      for (std::size_t row = 0; memory && row < part.height; ++row) {
        kernels.hold(part.memory[row], count, part.labels + row * part.stride);
      }
    }
  }

 private:
  void read(std::size_t x, std::size_t top, const TileRows& part) {
    if (by_channels_)
      return channel_kernels().read(image_, {x, top, part.width}, part.height, channels_);
    for (std::size_t row = 0; row < part.height; ++row) {
      read_words(image_, {x, top + row, part.width}, words_[row]);
      light_.apply(words_[row], part.width);
    }
  }

  void label_alone(const TileRows& part) const {
    for (std::size_t row = 0; row < part.height; ++row) {
      labeler_.label(words_[row], part.width, part.labels + row * part.stride);
      if (part.memory) tile_kernels().watch_words(words_[row], part.width, part.memory[row]);
    }
  }

  void label_in_context(std::size_t quad_row, const TileRows& part) {
    by_channels_ ? tile_kernels().claim_channels(corners_, channels_, part, details_)
                 : tile_kernels().claim_words(corners_, words_, part, details_);
    name_details(quad_row, part.labels);
  }

  void find_columns(std::size_t x) {
    std::size_t quad = ((2 * x + 1) * kSide + image_.width) / (2 * image_.width);
    for (std::size_t i = 0; i < kBlock; ++quad) {
      const std::size_t end =
          quad < kSide ? std::min(kBlock, quad_start(quad + 1, image_.width) - x) : kBlock;
      std::fill(corners_.columns + i, corners_.columns + end, quad);
      i = end;
    }
  }

  void name_details(std::size_t quad_row, std::uint8_t* out) const {
    const Correction* const quads = options_.analysis->quads() + quad_row * (kSide + 1);
    for (std::size_t done = 0; done < details_.count; done += kBlock) {
      const std::size_t count = std::min(kBlock, details_.count - done);
      Words corrected;
      std::uint8_t labels[kBlock];
      const std::uint32_t* words = details_.words + done;
      if (const PreparedLight& balance = options_.analysis->balance(); balance.changes()) {
        std::copy_n(words, kBlock, corrected.at);
        balance.apply(corrected, count);
        words = corrected.at;
      }
      node_kernels().correct(quads, words, count, corrected.at);
      labeler_.label(corrected, count, labels);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) out[details_.places[done + i]] = labels[i];
    }
  }

  const Labeler& labeler_;
  const Image& image_;
  const PreparedLight& light_;
  const TileOptions& options_;
  std::uint8_t* const labels_;
  const bool by_channels_ = options_.analysis && !light_.changes() && has_channels(image_);
  Corners corners_;
  union {
    Words words_[TileRows::kMaxRows];
    Channels channels_[TileRows::kMaxRows];
  };
  Details details_;
};

}  // namespace

std::size_t memory_rows(const Image& frame) { return blocks_across(frame) * frame.height; }

void label_tiles(const PreparedLexicon& lexicon, const Image& image, const PreparedLight& light,
                 const TileOptions& options, std::uint8_t* labels, int threads) {
  if (options.never_in_context && !light.changes() && has_channels(image)) {
    return label_steadily(lexicon, image, options.memory, labels, threads);
  }
  const std::size_t pixels = image.width * image.height, across = blocks_across(image);
  const Labeler labeler(lexicon, Image{}, options.memory ? Labeler::kTablePixels : pixels);
  const std::size_t tiles = (kSide + 1) * across;
  parallel_for(tiles, 100 + (0.5 + labeler.pixel_ns()) * pixels / tiles, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 TileLabeler tile(labeler, image, light, options, labels);
                 for (std::size_t i = begin; i < end; ++i) tile.label(i / across, i % across);
               });
}

}  // namespace huelex
