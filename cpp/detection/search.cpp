#include "detection/search.hpp"

#include <cstring>
#include <stdexcept>

#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr std::size_t kTileColumns = 64, kTileRows = 48;
constexpr std::size_t kWindowsPerCandidate = 8;  // how many enter the suppression
constexpr float kMostOverlap = 0.5f;
constexpr double kTileNs = 100e3;

constexpr std::size_t pixels_for(std::size_t windows) { return (windows - 1) * kStep + kWindow; }

std::size_t windows_in(std::size_t pixels) {
  const std::size_t padded = pixels + 2 * kMargin;
  return padded < kWindow ? 0 : (padded - kWindow) / kStep + 1;
}

// The length of the fewest, nearly equal parts of at most `most`.
std::size_t part_of(std::size_t total, std::size_t most) {
  const std::size_t parts = (total + most - 1) / most;
  return parts ? (total + parts - 1) / parts : 0;
}

// Copies a rectangle whose corner is counted from that of the margin.
Image cut(const Image& level, std::size_t x, std::size_t y, std::size_t width, std::size_t height,
          std::uint8_t* out) {
  const auto* pixels = static_cast<const std::uint8_t*>(level.channels[0].data);
  const std::size_t before = x < kMargin ? kMargin - x : 0, first = x + before - kMargin;
  const std::size_t inside = std::min(width - before, level.width - first);
  for (std::size_t i = 0; i < height; ++i) {
    const std::size_t row = std::clamp(y + i, kMargin, kMargin + level.height - 1) - kMargin;
    const std::uint8_t* from = pixels + 3 * (row * level.width + first);
    std::uint8_t* to = out + 3 * width * i;
    for (std::size_t j = 0; j < before; ++j) std::memcpy(to + 3 * j, from, 3);
    std::memcpy(to + 3 * before, from, 3 * inside);
    for (std::size_t j = before + inside; j < width; ++j) {
      std::memcpy(to + 3 * j, from + 3 * (inside - 1), 3);
    }
  }
  return Image::packed(out, width, height);
}

}  // namespace

Search::Search(const Network& network) : dense_(network.dense(kStep)) {
  std::size_t field = 1, stride = 1;
  for (const Layer& layer : network.layers()) {
    field += (layer.size - 1) * layer.dilation * stride;
    stride *= layer.stride;
  }
  if (network.input().size != kWindow || field != kWindow || network.outputs() % kOutputsPerLabel) {
    throw std::invalid_argument(
        "the search network must read 25 x 25 pixels and give five values for each label");
  }
}

void Search::reserve(const Pyramid& pyramid, std::size_t most, int threads) {
  tiles_.clear();
  for (const Image& level : pyramid.levels()) {
    const std::size_t columns = windows_in(level.width), rows = windows_in(level.height);
    const std::size_t across = part_of(columns, kTileColumns), down = part_of(rows, kTileRows);
    for (std::size_t y = 0; y < rows; y += down) {
      for (std::size_t x = 0; x < columns; x += across) {
        tiles_.push_back({&level, x, y, std::min(across, columns - x), std::min(down, rows - y)});
      }
    }
  }
  while (workers_.size() < static_cast<std::size_t>(max_workers(threads))) {
    constexpr std::size_t kWidth = pixels_for(kTileColumns), kHeight = pixels_for(kTileRows);
    Worker worker{Runner(dense_), std::vector<std::uint8_t>(3 * kWidth * kHeight), {}};
    worker.runner.reserve_scan(kWidth, kHeight);
    workers_.push_back(std::move(worker));
  }
  for (Worker& worker : workers_) worker.best.reserve(kWindowsPerCandidate * most);
  found_.reserve(workers_.size() * kWindowsPerCandidate * most);
}

void Search::scan(const Tile& tile, Box bounds, float least_logit, std::size_t keep,
                  Worker& worker) {
  const Maps maps = worker.runner.scan(cut(*tile.level, tile.column * kStep, tile.row * kStep,
                                           pixels_for(tile.columns), pixels_for(tile.rows),
                                           worker.pixels.data()));
  const float scale_x = bounds.x1 / tile.level->width, scale_y = bounds.y1 / tile.level->height;
  const auto middle = [](std::size_t window) { return window * kStep + kWindow / 2.0f - kMargin; };
  std::vector<Candidate>& best = worker.best;
  for (std::uint32_t label = 0; label < maps.channels / kOutputsPerLabel; ++label) {
    const float* outputs = maps.data + kOutputsPerLabel * label;
    for (std::size_t i = 0; i < maps.height * maps.width; ++i, outputs += maps.pixel_stride) {
      if (!(*outputs >= least_logit)) continue;
      if (best.size() == keep && *outputs < best.front().logit) continue;
      const Box window = around(middle(tile.column + i % maps.width) * scale_x,
                                middle(tile.row + i / maps.width) * scale_y, kObjectSize * scale_x,
                                kObjectSize * scale_y);
      const Candidate candidate = answer(window, label, outputs, bounds);
      if (candidate.logit < least_logit) continue;
      if (best.size() == keep) {
        if (!better(candidate, best.front())) continue;
        std::pop_heap(best.begin(), best.end(), better);
        best.pop_back();
      }
      best.push_back(candidate);
      std::push_heap(best.begin(), best.end(), better);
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
