// Run-based connected-component labelling with union-find (He, Chao and Suzuki, 2008).
// 1. Count the runs of each row, which gives each run its place in one array.
// 2. In bands of rows, in parallel: list the runs, and join those of one term that touch.
// 3. Join across the seams between the bands.
// 4. Add up each blob's area, then the box and centroid of those that are large enough.
#include "huelex/blobs.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "naming/run_kernels.hpp"
#include "runtime/parallel.hpp"

namespace huelex {
namespace {

constexpr std::size_t kBandRows = 32;
constexpr std::uint32_t kTooSmall = std::numeric_limits<std::uint32_t>::max();

void check_size(std::size_t pixels) {
  if (pixels > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("blobs need a picture of fewer than 2^32 pixels");
  }
}

// The first run of a blob, found with path halving.
std::uint32_t root_of(LabelRun* runs, std::uint32_t i) {
  while (runs[i].parent != i) {
    runs[i].parent = runs[runs[i].parent].parent;
    i = runs[i].parent;
  }
  return i;
}

}  // namespace

BlobFinder::BlobFinder() = default;
BlobFinder::BlobFinder(BlobFinder&&) noexcept = default;
BlobFinder& BlobFinder::operator=(BlobFinder&&) noexcept = default;
BlobFinder::~BlobFinder() = default;

// Joins the runs of row y to those of the row above.
void BlobFinder::join_rows(std::size_t y) {
  LabelRun* const runs = runs_.data();
  const std::uint32_t first = row_starts_[y], last = row_starts_[y + 1];
  std::uint32_t above = row_starts_[y - 1];
  for (std::uint32_t i = first; i < last; ++i) {
    while (above < first && runs[above].x1 < runs[i].x0) ++above;
    for (std::uint32_t k = above; k < first && runs[k].x0 <= runs[i].x1; ++k) {
      if (runs[k].term != runs[i].term) continue;
      const std::uint32_t a = root_of(runs, i), b = root_of(runs, k);
      runs[std::max(a, b)].parent = std::min(a, b);
    }
  }
}

void BlobFinder::measure(std::size_t min_area) {
  // A parent comes before its children, so one pass leaves every run pointing at its root.
  for (LabelRun& run : std::span(runs_).first(row_starts_.back())) {
    run.parent = runs_[run.parent].parent;
    runs_[run.parent].tally += run.x1 - run.x0;
  }
  for (std::uint32_t y = 0; y + 1 < row_starts_.size(); ++y) {
    for (std::uint32_t i = row_starts_[y]; i < row_starts_[y + 1]; ++i) {
      LabelRun& run = runs_[i];
      if (run.parent == i) {
        const std::uint32_t area = run.tally;
        run.tally = area < min_area ? kTooSmall : blobs_.size();
        if (area >= min_area) blobs_.push_back({run.x0, y, run.x1, y + 1, 0, 0, area, run.term});
      }
      const std::uint32_t place = runs_[run.parent].tally;
      if (place == kTooSmall) continue;
      Blob& blob = blobs_[place];
      const double length = run.x1 - run.x0;
      blob.x0 = std::min(blob.x0, run.x0);
      blob.x1 = std::max(blob.x1, run.x1);
      blob.y1 = y + 1;
      blob.x += length * (run.x0 + (length - 1) / 2);
      blob.y += length * y;
    }
  }
  for (Blob& blob : blobs_) {
    blob.x /= blob.area;
    blob.y /= blob.area;
  }
}

std::span<const Blob> BlobFinder::find(std::span<const std::uint8_t> labels, std::size_t width,
                                       std::span<const std::uint8_t> terms, std::size_t min_area,
                                       int threads) {
  blobs_.clear();
  if (labels.empty()) return {};
  if (width == 0 || labels.size() % width) {
    throw std::invalid_argument("the labels must be whole rows of the given width");
  }
  check_size(labels.size());
  const std::size_t height = labels.size() / width;
  const RunKernels& kernels = run_kernels();
  const double row_ns = 5 + (0.02 + 0.01 * terms.size()) * width;

  row_starts_.assign(height + 1, 0);
  parallel_for(height, row_ns, threads, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t y = begin; y < end; ++y) {
      row_starts_[y + 1] = kernels.count(&labels[y * width], width, terms.data(), terms.size());
    }
  });
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  if (runs_.size() < row_starts_.back()) runs_.resize(row_starts_.back());

  const auto join_band = [&](std::size_t top) {
    for (std::size_t y = top; y < std::min(top + kBandRows, height); ++y) {
      const std::uint32_t first = row_starts_[y], last = row_starts_[y + 1];
      if (first == last) continue;
      for (std::uint32_t i = first; i < last; ++i) runs_[i] = {0, 0, i, 0, 0};
      kernels.find(&labels[y * width], width, terms.data(), terms.size(), &runs_[first]);
      if (y > top) join_rows(y);
    }
  };
  parallel_for((height + kBandRows - 1) / kBandRows,
               kBandRows * (row_ns + 15.0 * row_starts_.back() / height), threads,
               [&](std::size_t begin, std::size_t end, int) {
                 for (std::size_t band = begin; band < end; ++band) join_band(band * kBandRows);
               });
  for (std::size_t y = kBandRows; y < height; y += kBandRows) join_rows(y);

  measure(min_area);
  std::ranges::sort(blobs_, [](const Blob& a, const Blob& b) {
    return std::tie(b.area, a.y0, a.x0, a.y1, a.x1, a.term) <
           std::tie(a.area, b.y0, b.x0, b.y1, b.x1, b.term);
  });
  return blobs_;
}

std::span<const Blob> BlobFinder::find(const Lexicon& lexicon, const Image& image,
                                       std::span<const std::uint8_t> terms, std::size_t min_area,
                                       int threads) {
  if (std::ranges::any_of(terms, [&](std::uint8_t term) { return term >= lexicon.size(); })) {
    throw std::invalid_argument("a term must be an index into the lexicon's terms");
  }
  check_size(image.width * image.height);
  labels_.resize(image.width * image.height);
  lexicon.label(image, labels_.data(), threads);
  return find(labels_, image.width, terms, min_area, threads);
}

}  // namespace huelex
