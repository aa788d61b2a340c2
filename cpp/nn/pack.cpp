#include <algorithm>
#include <cmath>

#include "nn/plan.hpp"

namespace huelex::nn {
namespace {

float weight(const Layer& layer, Tap tap, int output) {
  if (tap.x >= layer.size || tap.channel >= layer.inputs) return 0;
  const std::size_t position = (tap.y * layer.size + tap.x) * layer.inputs + tap.channel;
  return layer.weights[position * layer.outputs + output];
}

void pack_floats(const Layer& layer, std::size_t count, Filters& f) {
  f.count = count;
  f.taps = all_taps(layer);
  f.stride = round_up(count, kChannelBlock);
  f.weights.reserve(f.taps.size() * f.stride);
  for (std::size_t k = 0; k < f.taps.size(); ++k) {
    std::copy_n(&layer.weights[k * layer.outputs], count, f.weights.data() + k * f.stride);
  }
}

// The filters from `first` on. A tap is `span` neighbouring pixels.
void pack_narrow(const Layer& layer, std::size_t in_depth, int first, int span, Filters& f) {
  f.count = layer.outputs - first;
  for (const Tap& tap : all_taps(layer)) {
    if (tap.channel == 0 && tap.x % span == 0) f.taps.push_back(tap);
  }
  f.run = (span - 1) * in_depth + layer.inputs;
  f.stride = round_up(f.run, kChannelBlock);
  f.weights.reserve(f.count * f.taps.size() * f.stride);
  float* to = f.weights.data();
  for (int n = first; n < layer.outputs; ++n) {
    for (const Tap& tap : f.taps) {
      for (std::size_t i = 0; i < f.run; ++i) {
        to[i] = weight(layer, {tap.y, tap.x + int(i / in_depth), int(i % in_depth)}, n);
      }
      to += f.stride;
    }
  }
}

// A tap is four neighbours in memory: pixels in the input's planes, channels after that.
void pack_bytes(const Layer& layer, bool planar, const Layer* next, Step& step) {
  Filters& f = step.filters;
  for (const Tap& tap : all_taps(layer)) {
    if ((planar ? tap.x : tap.channel) % 4 == 0) f.taps.push_back(tap);
  }
  f.count = layer.outputs;
  f.stride = step.depth;
  f.weights.reserve(f.taps.size() * step.depth);
  step.scale.reserve(step.depth);
  const double out_step = next && next->step > 0 ? next->step : 1;
  for (int n = 0; n < layer.outputs; ++n) {
    double largest = 1e-20, sum = 0;
    for (std::size_t i = n; i < layer.weights.size(); i += layer.outputs) {
      largest = std::max<double>(largest, std::abs(layer.weights[i]));
    }
    const double unit = largest / kLargestByte;
    for (std::size_t k = 0; k < f.taps.size(); ++k) {
      for (int i = 0; i < 4; ++i) {
        Tap tap = f.taps[k];
        (planar ? tap.x : tap.channel) += i;
        const int rounded = std::nearbyint(weight(layer, tap, n) / unit);
        f.weights.bytes()[4 * (k * step.depth + n) + i] = rounded;
        sum += rounded;
      }
    }
    step.scale.data()[n] = unit * layer.step / out_step;
    step.bias.data()[n] = (layer.bias[n] - unit * layer.step * layer.zero_point * sum) / out_step;
  }
}

}  // namespace

void pack(const Layer& layer, std::size_t in_depth, const Layer* next, Step& step) {
  step.bias.reserve(step.depth);
  std::copy(layer.bias.begin(), layer.bias.end(), step.bias.data());
  if (step.method == Method::bytes) return pack_bytes(layer, in_depth == 0, next, step);
  if (step.method == Method::narrow) return pack_narrow(layer, in_depth, 0, 1, step.filters);
  const std::size_t odd = layer.outputs % kChannelBlock, whole = layer.outputs - odd;
  if (!in_depth || layer.pool || !whole || odd == 0 || odd > 2) {
    return pack_floats(layer, layer.outputs, step.filters);
  }
  pack_floats(layer, whole, step.filters);
  const bool by_rows = in_depth < kChannelBlock && layer.dilation == 1;
  pack_narrow(layer, in_depth, whole, by_rows ? layer.size : 1, step.leftover);
}

}  // namespace huelex::nn
