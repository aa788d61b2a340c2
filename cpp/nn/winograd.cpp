#include "nn/winograd.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>

namespace huelex::nn {
namespace {

constexpr std::size_t kTileSide = 4, kMaxDilation = 8;
constexpr std::size_t kMaxTransformedBytes = 16 << 20;
// Larger weights seldom stay in the near caches from one use to the next.
constexpr std::size_t kMaxNearBytes = 256 << 10;
// A smaller gain is not worth the weights' memory.
constexpr double kMaxTimeShare = 0.97;

// The filter transforms G, scaled to whole numbers: by 24, but the last row by 6; and by 6.
constexpr int kThreeTaps[][3]{{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                              {1, 2, 4}, {1, -2, 4},   {0, 0, 6}};
constexpr int kTwoTaps[][3]{{3, 0}, {-3, -3}, {-1, 1}, {1, 2}, {0, 6}};

std::span<const int[3]> filter_transform(const Window& window) {
  if (window.rows == 3) return kThreeTaps;
  return kTwoTaps;
}

std::size_t padded_inputs(const Filters& filters) {
  return std::max<std::size_t>(16, round_up(filters.inputs, 8));
}

std::size_t count_points(const Window& window) {
  return filter_transform(window).size() * filter_transform(window).size();
}

std::size_t tiles_along(const Window& window, std::size_t results) {
  const std::size_t positions = results * (window.pool ? 2 : 1), d = window.dilation;
  return positions / (kTileSide * d) * d + std::min(positions % (kTileSide * d), d);
}

// The kernel knows a sum only modulo 2^26.
bool sums_fit(const Filters& filters) {
  std::vector<int> magnitudes(filters.outputs);
  for (std::size_t k = 0; k < filters.taps; ++k) {
    for (std::size_t n = 0; n < filters.outputs; ++n)
      magnitudes[n] += std::abs(filters.level(k, n));
  }
  return *std::max_element(magnitudes.begin(), magnitudes.end()) * kMaxLevel < 1 << 25;
}

}  // namespace

bool Winograd::suits(const Filters& filters, Extent result) {
  const Window& window = filters.window;
  if (window.rows != window.columns || window.rows < 2 || window.rows > 3 || window.stride > 1 ||
      window.dilation > (window.pool ? 1 : kMaxDilation)) {
    return false;
  }
  const double inputs = padded_inputs(filters), outputs = round_up(filters.outputs, kChannelBlock);
  const double points = count_points(window);
  if (2 * points * inputs * outputs > kMaxTransformedBytes) return false;
  // Times, in direct multiply-adds. With few tiles, reading the weights sets the pace.
  const double tiles = 1.0 * tiles_along(window, result.height) * tiles_along(window, result.width);
  const WinogradKernels& kernels = winograd_kernels();
  const double products = std::max(tiles, 2.5) * inputs * outputs;
  const double transforms = tiles * kernels.transform_cost * (inputs + outputs);
  const double time = points * (products + transforms) * kernels.int16_cost;
  const double direct =
      1.0 * result.height * result.width * (window.pool ? 4 : 1) * filters.taps * filters.outputs;
  return time < kMaxTimeShare * direct && sums_fit(filters);
}

Winograd::Winograd(const Filters& filters)
    : window_(filters.window),
      inputs_(padded_inputs(filters)),
      blocks_(round_up(filters.outputs, kChannelBlock) / kChannelBlock),
      points_(count_points(window_)),
      max_tiles_(winograd_kernels().max_tiles) {
  const auto g = filter_transform(window_);
  const std::size_t point_size = inputs_ * kChannelBlock, size = window_.rows;
  weights_.reserve(blocks_ * points_ * point_size / 2);
  for (std::size_t block = 0; block < blocks_; ++block) {
    const std::size_t first = block * kChannelBlock,
                      count = std::min(kChannelBlock, filters.outputs - first);
    // The block's taps, each in the order of a packed point.
    std::vector<std::int16_t> taps(size * size * point_size), point(point_size);
    for (std::size_t k = 0; k < filters.taps; ++k) {
      const std::size_t c = k % filters.inputs;
      std::int16_t* const to =
          &taps[k / filters.inputs * point_size + c / 2 * 2 * kChannelBlock + c % 2];
      for (std::size_t n = 0; n < count; ++n) to[2 * n] = filters.level(k, first + n);
    }
    for (std::size_t p = 0; p < points_; ++p) {
      std::fill(point.begin(), point.end(), 0);
      for (std::size_t k = 0; k < size * size; ++k) {
        const std::int16_t factor = g[p / g.size()][k / size] * g[p % g.size()][k % size];
        for (std::size_t i = 0; factor && i < point_size; ++i)
          point[i] += factor * taps[k * point_size + i];
      }
      std::memcpy(weights_.bytes() + 2 * (block * points_ + p) * point_size, point.data(),
                  2 * point_size);
    }
  }
}

std::size_t Winograd::scratch_bytes() const noexcept {
  // The inputs of each point have a cache line to spare.
  return max_tiles_ * (kWinogradBlocks * kWinogradTileBytes + points_ * 2 * round_up(inputs_, 32)) +
         points_ * 64;
}

// Parts of the channels each repeat the input transform, so they are used only where the tiles
// are too few to keep the workers even.
Winograd::Schedule Winograd::schedule(Extent result, int workers,
                                      std::size_t first_row) const noexcept {
  const std::size_t across = tiles_along(window_, result.width);
  const std::size_t tiles = across * tiles_along(window_, result.height), team = workers;
  std::size_t groups = (tiles + max_tiles_ - 1) / max_tiles_, parts = 1;
  if (groups >= team) {
    groups = round_up(groups, team);
  } else {
    parts = std::clamp<std::size_t>(team / groups, 1, blocks_);
  }
  return {first_row, result.height, across, tiles, groups, parts};
}

void Winograd::forward(const Schedule& s, std::size_t item, const Tensor& in, const Tensor& out,
                       const Requantization& scaling, Nonlinearity nonlinearity,
                       void* scratch) const {
  const std::size_t group = item / s.parts, part = item % s.parts;
  const std::size_t first_tile = s.tiles * group / s.groups, first_block = blocks_ * part / s.parts;
  const Padding& padding = window_.padding;
  winograd_kernels().convolve(
      {.in = in.data + window_.corner(in) + s.first_row * in.row,
       .in_row = in.row,
       .in_pixel = in.pixel,
       .in_height = s.rows * (window_.pool ? 2 : 1) + window_.reach(window_.rows) - 1,
       .in_width = padding.left + in.width + padding.right,
       .size = window_.rows,
       .dilation = window_.dilation,
       .inputs = inputs_,
       .weights = weights_.data(),
       .prefetch = bytes() > kMaxNearBytes,
       .first_tile = first_tile,
       .tiles = s.tiles * (group + 1) / s.groups - first_tile,
       .tiles_across = s.tiles_across,
       .first_block = first_block,
       .blocks = blocks_ * (part + 1) / s.parts - first_block,
       .scaling = scaling,
       .out = {out.view(s.first_row), nonlinearity},
       .out_height = s.rows,
       .out_width = out.width,
       .pool = window_.pool,
       .scratch = scratch});
}

}  // namespace huelex::nn
