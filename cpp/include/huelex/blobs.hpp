// Connected regions of one colour term.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "huelex/lexicon.hpp"

namespace huelex {

// Pixels of one term that touch at an edge or a corner.
struct Blob {
  std::uint32_t x0, y0, x1, y1;  // without the far edge
  double x, y;                   // the centroid: the mean column and row
  std::uint32_t area;            // in pixels
  std::uint8_t term;
};

struct LabelRun;

// Serves one thread at a time. It keeps its memory between calls, and so allocates only for a frame
// with more pixels, runs of pixels or blobs than any before.
class BlobFinder {
 public:
  BlobFinder();
  BlobFinder(BlobFinder&&) noexcept;
  BlobFinder& operator=(BlobFinder&&) noexcept;
  ~BlobFinder();

  // The blobs of `terms` that have at least `min_area` pixels: largest first, then by the top,
  // left, bottom and right of their boxes. They last until the next call. Throws
  // std::invalid_argument for a term that the lexicon lacks, or a picture of 2^32 pixels or more.
  std::span<const Blob> find(const Lexicon& lexicon, const Image& image,
                             std::span<const std::uint8_t> terms, std::size_t min_area = 20,
                             int threads = 0);

  // The same from packed rows of labels, such as those of a Stream.
  std::span<const Blob> find(std::span<const std::uint8_t> labels, std::size_t width,
                             std::span<const std::uint8_t> terms, std::size_t min_area = 20,
                             int threads = 0);

 private:
  void join_rows(std::size_t y);
  void measure(std::size_t min_area);

  std::vector<std::uint8_t> labels_;
  std::vector<LabelRun> runs_;
  std::vector<std::uint32_t> row_starts_;  // each row's first run, then the number of runs
  std::vector<Blob> blobs_;
};

}  // namespace huelex
