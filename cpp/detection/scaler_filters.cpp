#include "detection/scaler_filters.hpp"

#include <algorithm>
#include <span>

#include "image/filter.hpp"

namespace huelex::detection {
namespace {

// Rounds the running sum, so that each output's weights add up to exactly `total`.
std::vector<std::uint16_t> whole_weights(const Filter& filter, int total) {
  constexpr double kOverHalf = 0.501;  // so that the error of a float decides no tie
  std::vector<std::uint16_t> weights(filter.outputs * filter.count);
  for (std::size_t i = 0; i < weights.size(); i += filter.count) {
    double sum = 0;
    for (std::size_t j = i, given = 0; j < i + filter.count; given += weights[j++]) {
      sum += filter.weights[j];
      weights[j] = static_cast<std::size_t>(sum * total + kOverHalf) - given;
    }
  }
  return weights;
}

// The taps that one result still lacks, from left to right.
struct PendingTaps {
  std::uint32_t byte = 0;  // of the first
  std::span<const std::uint16_t> weights;
  int used = 0;  // of the first weight

  bool any(std::size_t step) {
    for (; !weights.empty() && used == weights[0]; used = 0) {
      weights = weights.subspan(1), byte += step;
    }
    return !weights.empty();
  }
};

// Gives group `g` of `taps` as much as 16 bytes of the row hold. False if nothing was left.
bool fill_group(std::span<PendingTaps> results, std::size_t step, AcrossTaps& taps, std::size_t g) {
  std::uint32_t start = UINT32_MAX;
  for (PendingTaps& result : results) {
    if (result.any(step)) start = std::min(start, result.byte);
  }
  if (start == UINT32_MAX) return false;
  taps.starts[g] = start;
  for (std::size_t lane = 0; lane < results.size(); ++lane) {
    PendingTaps& result = results[lane];
    for (std::size_t k = 0; k < 4 && result.any(step) && result.byte < start + 16; ++k) {
      const std::size_t at = 16 * g + 4 * lane + k;
      taps.picks[at] = result.byte - start;
      result.used += taps.weights[at] = std::min(result.weights[0] - result.used, 127);
    }
  }
  return true;
}

}  // namespace

void DownFilter::set(AxisRange range) {
  FilterTable table;
  table.set_areas(range.inputs, range.begin, range.end, range.outputs);
  const Filter filter = table.view();
  first_.assign(filter.first, filter.first + filter.outputs);
  weights_ = whole_weights(filter, kDownTotal);
  count_ = filter.count;
}

void AcrossFilter::set(AxisRange range, std::size_t step, std::size_t channels) {
  FilterTable table;
  table.set_areas(range.inputs, range.begin, range.end, range.outputs);
  const Filter filter = table.view();
  const std::vector<std::uint16_t> weights = whole_weights(filter, kAcrossTotal);
  const std::size_t blocks = (filter.outputs * channels + 15) / 16;
  std::vector<PendingTaps> results;
  results.reserve(16 * blocks);
  for (std::size_t x = 0; x < filter.outputs; ++x) {
    for (std::size_t c = 0; c < channels; ++c) {
      results.push_back({static_cast<std::uint32_t>(filter.first[x] * step + c),
                         {&weights[x * filter.count], filter.count}});
    }
  }
  results.resize(16 * blocks);

  std::vector<std::vector<AcrossTaps>> rounds;
  for (;;) {
    std::vector<AcrossTaps> round(blocks);
    bool any = false;
    for (std::size_t g = 0; g < 4 * blocks; ++g) {
      any |= fill_group({&results[4 * g], 4}, step, round[g / 4], g % 4);
    }
    if (!any) break;
    rounds.push_back(std::move(round));
  }
  taps_.clear();
  for (std::size_t block = 0; block < blocks; ++block) {
    for (const auto& round : rounds) taps_.push_back(round[block]);
  }
  rounds_ = rounds.size(), in_bytes_ = (range.inputs - 1) * step + channels;
}

}  // namespace huelex::detection
