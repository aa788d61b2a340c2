#include "nn/pack.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

namespace huelex::nn {
namespace {

using Quad = std::array<std::int8_t, 4>;

// One number for each 16-bit half of a block's lanes.
using Halves = std::array<std::int16_t, 2 * kChannelBlock>;

// A half's sum has no more than 2^16 possible values if its weights' magnitudes add up to this.
constexpr int kMaxMagnitude = 65535 / kMaxLevel;

template <class Measure>
Halves measure_halves(const Quad* quads, Measure measure) {
  Halves halves;
  for (std::size_t i = 0; i < halves.size(); ++i)
    halves[i] = measure(quads[i / 2][i % 2 * 2]) + measure(quads[i / 2][i % 2 * 2 + 1]);
  return halves;
}

int largest_sum(const Halves& a, const Halves& b) {
  std::int16_t largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max<std::int16_t>(largest, a[i] + b[i]);
  return largest;
}

// Greedy bin packing: a group takes, of the next few taps, the one that leaves it most room.
// Returns the taps' order, and appends the groups' sizes.
std::vector<std::size_t> group_taps(const std::vector<Halves>& magnitudes,
                                    std::vector<std::uint8_t>& sizes) {
  constexpr std::size_t kCandidates = 32, kMaxSize = 255;
  std::vector<std::size_t> order(magnitudes.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto next = order.begin(); next != order.end();) {
    Halves total = magnitudes[*next++];
    for (sizes.push_back(1); next != order.end() && sizes.back() < kMaxSize; ++sizes.back()) {
      const auto end = next + std::min<std::size_t>(kCandidates, order.end() - next);
      auto best = end;
      int least = kMaxMagnitude + 1;
      for (auto tap = next; tap != end; ++tap) {
        const int largest = largest_sum(total, magnitudes[*tap]);
        if (largest < least) least = largest, best = tap;
      }
      if (best == end) break;
      std::rotate(next, best, best + 1);
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += magnitudes[*next][i];
      ++next;
    }
  }
  return order;
}

// Lays out `quads`, [tap][packed.stride], as GroupedBlock says.
void pack_groups(const std::vector<Quad>& quads, const std::vector<Tap>& taps,
                 PackedFilters& packed) {
  std::vector<std::vector<std::size_t>> orders;
  for (std::size_t first = 0; first < packed.stride; first += kChannelBlock) {
    std::vector<Halves> magnitudes;
    for (std::size_t k = 0; k < taps.size(); ++k) {
      magnitudes.push_back(
          measure_halves(&quads[k * packed.stride + first], [](int w) { return std::abs(w); }));
    }
    orders.push_back(group_taps(magnitudes, packed.group_sizes));
  }
  packed.weights.reserve((1 + taps.size()) * packed.stride +
                         packed.group_sizes.size() * kChannelBlock);
  std::uint8_t* to = packed.weights.bytes();
  const std::uint8_t* size = packed.group_sizes.data();
  constexpr std::size_t kRowBytes = sizeof(Halves);
  for (std::size_t block = 0; block < orders.size(); ++block) {
    packed.blocks.push_back({reinterpret_cast<const std::int32_t*>(to), size});
    std::uint8_t* const first_row = std::exchange(to, to + kRowBytes);
    std::array<std::uint32_t, kChannelBlock> starts{};
    for (auto tap = orders[block].begin(); tap != orders[block].end(); to += kRowBytes) {
      // The shift takes the least possible sum to the least int16.
      Halves shifts;
      shifts.fill(-32768);
      for (const auto end = tap + *size++; tap != end; ++tap, to += kRowBytes) {
        const Quad* const row = &quads[*tap * packed.stride + block * kChannelBlock];
        const Halves negative = measure_halves(row, [](int w) { return std::max(-w, 0); });
        for (std::size_t i = 0; i < shifts.size(); ++i) shifts[i] += kMaxLevel * negative[i];
        std::memcpy(to, row, kRowBytes);
        packed.taps.push_back(taps[*tap]);
      }
      for (std::size_t i = 0; i < shifts.size(); ++i) starts[i / 2] -= shifts[i];
      std::memcpy(to, shifts.data(), kRowBytes);
    }
    std::memcpy(first_row, starts.data(), kRowBytes);
  }
}

}  // namespace

PackedFilters pack_float32(const Filters& filters, std::size_t count) {
  PackedFilters packed;
  packed.count = count, packed.stride = round_up(count, kChannelBlock);
  packed.taps = filters.window.taps(filters.inputs);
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
PackedFilters pack_int8(const Filters& filters, const Format& input, bool group) {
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

  PackedFilters packed;
  packed.count = filters.outputs, packed.stride = round_up(packed.count, kChannelBlock);
  std::vector<Tap> taps;
  std::vector<Quad> quads;  // [tap][padded filter]
  std::size_t start = 0;    // of the last tap
  for (const std::size_t k : weights) {
    if (taps.empty() || offset(k) >= start + 4) {
      start = offset(k);
      taps.push_back(places[k]);
      quads.resize(quads.size() + packed.stride);
    }
    Quad* const tap = &quads[quads.size() - packed.stride];
    const std::size_t byte = offset(k) - start;
    for (std::size_t n = 0; n < filters.outputs; ++n) tap[n][byte] = filters.level(k, n);
  }
  if (group) {
    pack_groups(quads, taps, packed);
    return packed;
  }
  packed.taps = std::move(taps);
  packed.weights.reserve(quads.size());
  std::memcpy(packed.weights.data(), quads.data(), sizeof(Quad) * quads.size());
  return packed;
}

}  // namespace huelex::nn
