// Sliding-window detection by a fully convolutional pass, as in OverFeat (Sermanet et al., 2014).
// 1. Each level of the pyramid is cut into tiles, which the threads share out.
// 2. The window network runs over a tile as convolutions, so that windows share their work.
// 3. Each thread keeps its top-k windows, with their box deltas applied.
// 4. The threads' lists are merged, and NMS leaves the candidates.
#include "detection/search.hpp"

#include <stdexcept>

#include "detection/nms.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr std::size_t kTileColumns = 256;
constexpr std::size_t kTileRows = 72;            // a tile recomputes five rows of the one above it
constexpr std::size_t kWindowsPerCandidate = 8;  // how many enter NMS
constexpr float kSearchNmsIou = 0.5f;
constexpr double kTileNs = 100e3;

// The number of windows along a side of a level, and the side that holds that many.
constexpr std::size_t windows_in(std::size_t pixels) {
  const std::size_t padded = pixels + 2 * kMargin;
  return padded < kWindow ? 0 : (padded - kWindow) / kStep + 1;
}
constexpr std::size_t pixels_for(std::size_t windows) { return (windows - 1) * kStep + kWindow; }

// The length of the fewest, nearly equal parts that are no longer than `max_length`.
std::size_t part_of(std::size_t total, std::size_t max_length) {
  const std::size_t parts = (total + max_length - 1) / max_length;
  return parts ? (total + parts - 1) / parts : 0;
}

}  // namespace

Search::Search(const Network& network) : dense_(network.dense(kStep)) {
  const Port& input = network.input_ports()[0];
  const Extent almost_two{pixels_for(2) - 1, pixels_for(2) - 1};
  if (input.height != kWindow || input.width != kWindow ||
      dense_.output_extents({&almost_two, 1})[0] != Extent{1, 1}) {
    throw std::invalid_argument("the search network must read 25 x 25 RGB pixels");
  }
  if (network.outputs() % kOutputsPerLabel) {
    throw std::invalid_argument("the search network must give five values for each label");
  }
  add_worker();
}

void Search::add_worker() {
  Runner runner(dense_);
  runner.reserve_bands(pixels_for(kTileColumns));
  workers_.push_back({std::move(runner), {}});
}

void Search::reserve(const Pyramid& pyramid, std::size_t max_candidates, int threads) {
  const std::size_t max_rows = max_workers(threads) > 1 ? kTileRows : 8 * kTileRows;
  tiles_.clear();
  for (const Image& level : pyramid.levels()) {
    const std::size_t columns = windows_in(level.width), rows = windows_in(level.height);
    const std::size_t across = part_of(columns, kTileColumns), down = part_of(rows, max_rows);
    for (std::size_t y = 0; y < rows; y += down) {
      for (std::size_t x = 0; x < columns; x += across) {
        tiles_.push_back({&level, x, y, std::min(across, columns - x), std::min(down, rows - y)});
      }
    }
  }
  while (workers_.size() < static_cast<std::size_t>(max_workers(threads))) {
    add_worker();
  }
  for (Worker& worker : workers_) worker.best.reserve(kWindowsPerCandidate * max_candidates);
  found_.reserve(workers_.size() * kWindowsPerCandidate * max_candidates);
}

void Search::scan(const Tile& tile, Box bounds, float min_logit, std::size_t keep, Worker& worker) {
  const float scale_x = bounds.x1 / tile.level->width, scale_y = bounds.y1 / tile.level->height;
  const auto middle = [](std::size_t window) { return window * kStep + kWindow / 2.0f - kMargin; };
  std::vector<Candidate>& best = worker.best;
  worker.runner.start_bands(*tile.level, tile.column * kStep - kMargin, tile.row * kStep - kMargin,
                            pixels_for(tile.columns), pixels_for(tile.rows));
  Maps band{};
  for (std::size_t row = tile.row, y = 0; row < tile.row + tile.rows; ++row, ++y) {
    if (y == band.height) band = worker.runner.next_band(), y = 0;
    const float threshold = best.size() == keep ? best.front().logit : min_logit;
    for (std::uint32_t label = 0; label < band.channels / kOutputsPerLabel; ++label) {
      const float* outputs = band.at(y, 0) + kOutputsPerLabel * label;
      for (std::size_t i = 0; i < band.width; ++i, outputs += band.pixel_stride) {
        if (!(*outputs >= threshold)) [[likely]]
          continue;
        const Box window = from_center(middle(tile.column + i) * scale_x, middle(row) * scale_y,
                                       kObjectSize * scale_x, kObjectSize * scale_y);
        const Candidate candidate = decode(window, label, outputs, bounds);
        if (candidate.logit >= min_logit) push_top_k(best, keep, candidate);
      }
    }
  }
}

std::vector<Candidate>& Search::run(const Pyramid& pyramid, float min_logit,
                                    std::size_t max_candidates, int threads) {
  reserve(pyramid, max_candidates, threads);
  const std::size_t keep = kWindowsPerCandidate * max_candidates;
  for (Worker& worker : workers_) worker.best.clear();
  parallel_for(tiles_.size(), kTileNs, threads, [&](auto begin, auto end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      scan(tiles_[i], whole(pyramid.base()), min_logit, keep, workers_[worker]);
    }
  });
  found_.clear();
  for (const Worker& worker : workers_) {
    found_.insert(found_.end(), worker.best.begin(), worker.best.end());
  }
  if (found_.size() > keep) {
    std::nth_element(found_.begin(), found_.begin() + keep, found_.end(), ranks_above);
    found_.resize(keep);
  }
  non_max_suppression(found_, kSearchNmsIou, 1, max_candidates);
  return found_;
}

}  // namespace huelex::detection
