#include "detection/search.hpp"

#include <stdexcept>

#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr std::size_t kTileRows = 72;            // a tile recomputes five rows of the one above it
constexpr std::size_t kWindowsPerCandidate = 8;  // how many enter the suppression
constexpr float kMostOverlap = 0.5f;
constexpr double kTileNs = 100e3;

// The length of the fewest, nearly equal parts of at most `most`.
std::size_t part_of(std::size_t total, std::size_t most) {
  const std::size_t parts = (total + most - 1) / most;
  return parts ? (total + parts - 1) / parts : 0;
}

// Keeps the `keep` best in a heap.
void offer(std::vector<Candidate>& best, std::size_t keep, const Candidate& candidate) {
  if (best.size() == keep) {
    if (!better(candidate, best.front())) return;
    std::pop_heap(best.begin(), best.end(), better);
    best.pop_back();
  }
  best.push_back(candidate);
  std::push_heap(best.begin(), best.end(), better);
}

}  // namespace

Search::Search(const Network& network) : network_(network) {
  workers_.push_back({DenseRows(network), {}});
  if (network.outputs() % kOutputsPerLabel) {
    throw std::invalid_argument("the search network must give five values for each label");
  }
}

void Search::reserve(const Pyramid& pyramid, std::size_t most, int threads) {
  const std::size_t most_rows = max_workers(threads) > 1 ? kTileRows : 8 * kTileRows;
  tiles_.clear();
  for (const Image& level : pyramid.levels()) {
    const std::size_t columns = windows_in(level.width), rows = windows_in(level.height);
    const std::size_t across = part_of(columns, DenseRows::kMostColumns),
                      down = part_of(rows, most_rows);
    for (std::size_t y = 0; y < rows; y += down) {
      for (std::size_t x = 0; x < columns; x += across) {
        tiles_.push_back({&level, x, y, std::min(across, columns - x), std::min(down, rows - y)});
      }
    }
  }
  while (workers_.size() < static_cast<std::size_t>(max_workers(threads))) {
    workers_.push_back({DenseRows(network_), {}});
  }
  for (Worker& worker : workers_) worker.best.reserve(kWindowsPerCandidate * most);
  found_.reserve(workers_.size() * kWindowsPerCandidate * most);
}

void Search::scan(const Tile& tile, Box bounds, float least_logit, std::size_t keep,
                  Worker& worker) {
  const float scale_x = bounds.x1 / tile.level->width, scale_y = bounds.y1 / tile.level->height;
  const auto middle = [](std::size_t window) { return window * kStep + kWindow / 2.0f - kMargin; };
  std::vector<Candidate>& best = worker.best;
  worker.rows.start(*tile.level, tile.column, tile.row, tile.columns);
  for (std::size_t row = tile.row; row < tile.row + tile.rows; ++row) {
    const Maps maps = worker.rows.next();
    const float bar = best.size() == keep ? best.front().logit : least_logit;
    for (std::uint32_t label = 0; label < maps.channels / kOutputsPerLabel; ++label) {
      const float* outputs = maps.data + kOutputsPerLabel * label;
      for (std::size_t i = 0; i < maps.width; ++i, outputs += maps.pixel_stride) {
        if (!(*outputs >= bar)) [[likely]]
          continue;
        const Box window = around(middle(tile.column + i) * scale_x, middle(row) * scale_y,
                                  kObjectSize * scale_x, kObjectSize * scale_y);
        const Candidate candidate = answer(window, label, outputs, bounds);
        if (candidate.logit >= least_logit) offer(best, keep, candidate);
      }
    }
  }
}

std::vector<Candidate>& Search::run(const Pyramid& pyramid, float least_logit, std::size_t most,
                                    int threads) {
  reserve(pyramid, most, threads);
  const std::size_t keep = kWindowsPerCandidate * most;
  for (Worker& worker : workers_) worker.best.clear();
  parallel_for(tiles_.size(), kTileNs, threads, [&](auto begin, auto end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      scan(tiles_[i], whole(pyramid.base()), least_logit, keep, workers_[worker]);
    }
  });
  found_.clear();
  for (const Worker& worker : workers_) {
    found_.insert(found_.end(), worker.best.begin(), worker.best.end());
  }
  if (found_.size() > keep) {
    std::nth_element(found_.begin(), found_.begin() + keep, found_.end(), better);
    found_.resize(keep);
  }
  suppress(found_, kMostOverlap, 1, most);
  return found_;
}

}  // namespace huelex::detection
