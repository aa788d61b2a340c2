#include "nn/pack.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace huelex::nn {
namespace {

using Quad = std::array<std::int8_t, 4>;

// Whether no inputs can make the two taps' products overflow a 16-bit half of a lane.
bool can_pair(const Quad* a, const Quad* b, std::size_t count) {
  constexpr int kMaxSum = 32767 / kMaxLevel;
  for (std::size_t n = 0; n < count; ++n) {
    for (const int half : {0, 2}) {
      int positive = 0, negative = 0;
      for (const int w : {a[n][half], a[n][half + 1], b[n][half], b[n][half + 1]}) {
        positive += std::max(w, 0), negative -= std::min(w, 0);
      }
      if (std::max(positive, negative) > kMaxSum) return false;
    }
  }
  return true;
}

// Greedy matching: each tap takes the first that suits it among the next few. Returns the taps'
// order, with the pairs first, and sets `paired` to the number of taps in pairs.
std::vector<std::size_t> pair_taps(const std::vector<Quad>& quads, std::size_t count,
                                   std::size_t& paired) {
  constexpr std::size_t kCandidates = 48;
  const std::size_t taps = quads.size() / count;
  std::vector<std::size_t> order, single;
  std::vector<bool> taken(taps);
  for (std::size_t k = 0; k < taps; ++k) {
    if (taken[k]) continue;
    const std::size_t end = std::min(taps, k + kCandidates);
    std::size_t other = k + 1;
    while (other < end &&
           (taken[other] || !can_pair(&quads[k * count], &quads[other * count], count)))
      ++other;
    if (other == end) {
      single.push_back(k);
    } else {
      taken[other] = true;
      order.insert(order.end(), {k, other});
    }
  }
  paired = order.size();
  order.insert(order.end(), single.begin(), single.end());
  return order;
}

}  // namespace

PackedFilters pack_float32(const Filters& filters, std::size_t count) {
  PackedFilters packed{
      count, filters.window.taps(filters.inputs), {}, round_up(count, kChannelBlock)};
  packed.weights.reserve(filters.taps * packed.stride);
  for (std::size_t k = 0; k < filters.taps; ++k) {
    for (std::size_t n = 0; n < count; ++n)
      packed.weights.data()[k * packed.stride + n] = filters.real(k, n);
  }
  return packed;
}

// A tap is one pixel, or a row of the filter if the input's pixels are short and side by side.
PackedFilters pack_narrow(const Filters& filters, const Format& input, std::size_t first) {
  const Window& window = filters.window;
  const std::size_t pixel = input.padded_channels();
  const std::size_t span = pixel < kChannelBlock && window.dilation == 1 ? window.columns : 1;
  PackedFilters packed;
  packed.count = filters.outputs - first;
  for (const Tap& tap : window.taps(1)) {
    if (tap.x % span == 0) packed.taps.push_back(tap);
  }
  packed.run = (span - 1) * pixel + filters.inputs;
  packed.stride = round_up(packed.run, kChannelBlock);
  packed.weights.reserve(packed.count * packed.taps.size() * packed.stride);
  for (std::size_t n = 0; n < packed.count; ++n) {
    float* const to = packed.weights.data() + n * packed.taps.size() * packed.stride;
    for (std::size_t k = 0; k < filters.taps; ++k) {
      const std::size_t position = k / filters.inputs;
      to[position / span * packed.stride + position % span * pixel + k % filters.inputs] =
          filters.real(k, first + n);
    }
  }
  return packed;
}

// A tap is four neighbours in memory, whatever the layout makes them.
PackedFilters pack_int8(const Filters& filters, const Format& input, bool pair) {
  const std::vector<Tap> places = filters.window.taps(filters.inputs);
  // Rows of this tensor are too far apart to share a tap.
  const Window& window = filters.window;
  const Tensor model(input, {window.reach(window.rows), window.reach(window.columns) + 4}, {});
  const auto offset = [&](std::size_t k) {
    return places[k].y * model.row + places[k].x * model.pixel + places[k].channel * model.channel;
  };
  std::vector<std::size_t> weights(places.size());
  std::iota(weights.begin(), weights.end(), 0);
  std::sort(weights.begin(), weights.end(), [&](auto a, auto b) { return offset(a) < offset(b); });

  const std::size_t count = filters.outputs;
  std::vector<std::size_t> leaders;  // the first weight of each tap
  std::vector<Quad> quads;           // [tap][filter]
  for (const std::size_t k : weights) {
    if (leaders.empty() || offset(k) >= offset(leaders.back()) + 4) {
      leaders.push_back(k);
      quads.resize(quads.size() + count);
    }
    Quad* const tap = &quads[quads.size() - count];
    const std::size_t byte = offset(k) - offset(leaders.back());
    for (std::size_t n = 0; n < count; ++n) tap[n][byte] = filters.level(k, n);
  }

  PackedFilters packed{count, {}, {}, round_up(count, kChannelBlock)};
  std::vector<std::size_t> order(leaders.size());
  std::iota(order.begin(), order.end(), 0);
  if (pair) order = pair_taps(quads, count, packed.paired_taps);
  packed.weights.reserve(order.size() * packed.stride);
  for (const std::size_t tap : order) {
    std::memcpy(packed.weights.data() + packed.taps.size() * packed.stride, &quads[tap * count],
                4 * count);
    packed.taps.push_back(places[leaders[tap]]);
  }
  return packed;
}

}  // namespace huelex::nn
