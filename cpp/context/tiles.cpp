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
        channel_kernels().read(image, run, channels);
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
    for (std::size_t y = 0; y < rows; ++y) {
      const Run run{x, top + y, count};
      const TileRow row{count, static_cast<std::uint32_t>(y * image_.width), out + y * image_.width,
                        memory ? memory + y : nullptr, options_.renewed};
      if (by_channels_) {
        prefetch_next_tile(run, rows);
        channel_kernels().read(image_, run, channels_);
        kernels.claim_channels(corners_, channels_, row, details_);
      } else {
        read_words(image_, run, words_);
        light_.apply(words_, count);
        if (options_.analysis) {
          kernels.claim_words(corners_, words_, row, details_);
        } else {
          labeler_.label(words_, count, row.labels);
          if (memory) kernels.watch_words(words_, count, *row.memory);
        }
      }
      if (details_.count >= kBlock) name_details(quad_row, out);
    }
    if (details_.count) name_details(quad_row, out);
    for (std::size_t row = 0; memory && row < rows; ++row) {
      kernels.hold(memory[row], count, out + row * image_.width);
    }
  }

 private:
  // A tile's rows are too short for the processor to see what comes next.
  void prefetch_next_tile(Run run, std::size_t rows) const {
    const bool last = run.x + kBlock >= image_.width;
    const std::ptrdiff_t x = last ? 0 : run.x + kBlock, y = run.y + last * rows;
    if (static_cast<std::size_t>(y) >= image_.height) return;
    const std::ptrdiff_t end = std::min(x + kBlock, image_.width);
    const auto prefetch = [&](int c) {
      const Channel& channel = image_.channels[c];
      const int across = c ? image_.chroma_shift_x : 0, down = c ? image_.chroma_shift_y : 0;
      const char* const row =
          static_cast<const char*>(channel.data) + (y >> down) * channel.row_stride;
      const std::ptrdiff_t stop = ((end - 1) >> across) * channel.pixel_stride;
      for (std::ptrdiff_t i = (x >> across) * channel.pixel_stride; i < stop + 64; i += 64) {
        __builtin_prefetch(row + std::min(i, stop));
        asm volatile("");  // or GCC drops the loop, as one that has no effect
      }
    };
    prefetch(0);
    if (image_.encoding == Encoding::yuv) prefetch(1 + (y & 1));  // rows take turns at U and V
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

  void name_details(std::size_t quad_row, std::uint8_t* out) {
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
    details_.count = 0;
  }

  const Labeler& labeler_;
  const Image& image_;
  const PreparedLight& light_;
  const TileOptions& options_;
  std::uint8_t* const labels_;
  const bool by_channels_ = options_.analysis && !light_.changes() && has_channels(image_);
  Corners corners_;
  Words words_{};
  Channels channels_;
  Details details_{};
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
