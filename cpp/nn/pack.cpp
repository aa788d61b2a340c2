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

void pack_floats(const Layer& layer, Step& step) {
  step.taps = all_taps(layer);
  step.weight_stride = step.depth;
  step.weights.reserve(step.taps.size() * step.depth);
  for (std::size_t k = 0; k < step.taps.size(); ++k) {
    std::copy_n(&layer.weights[k * layer.outputs], layer.outputs,
                step.weights.data() + k * step.depth);
  }
}

void pack_narrow(const Layer& layer, Step& step) {
  for (const Tap& tap : all_taps(layer)) {
    if (tap.channel == 0) step.taps.push_back(tap);
  }
  step.weight_stride = round_up(layer.inputs, kChannelBlock);
  step.weights.reserve(layer.outputs * step.taps.size() * step.weight_stride);
  float* to = step.weights.data();
  for (int n = 0; n < layer.outputs; ++n) {
    for (const Tap& tap : step.taps) {
      for (int c = 0; c < layer.inputs; ++c) to[c] = weight(layer, {tap.y, tap.x, c}, n);
      to += step.weight_stride;
    }
  }
}

// A tap is four neighbours in memory: pixels in the input's planes, channels after that.
void pack_bytes(const Layer& layer, bool planar, const Layer* next, Step& step) {
  for (const Tap& tap : all_taps(layer)) {
    if ((planar ? tap.x : tap.channel) % 4 == 0) step.taps.push_back(tap);
  }
  step.weight_stride = step.depth;
  step.weights.reserve(step.taps.size() * step.depth);
  step.scale.reserve(step.depth);
  const double out_step = next && next->step > 0 ? next->step : 1;
  for (int n = 0; n < layer.outputs; ++n) {
    double largest = 1e-20, sum = 0;
    for (std::size_t i = n; i < layer.weights.size(); i += layer.outputs) {
      largest = std::max<double>(largest, std::abs(layer.weights[i]));
    }
    const double unit = largest / kLargestByte;
    for (std::size_t k = 0; k < step.taps.size(); ++k) {
      for (int i = 0; i < 4; ++i) {
        Tap tap = step.taps[k];
        (planar ? tap.x : tap.channel) += i;
        const int rounded = std::nearbyint(weight(layer, tap, n) / unit);
        step.weights.bytes()[4 * (k * step.depth + n) + i] = rounded;
        sum += rounded;
      }
    }
    step.scale.data()[n] = unit * layer.step / out_step;
    step.bias.data()[n] = (layer.bias[n] - unit * layer.step * layer.zero_point * sum) / out_step;
  }
}

}  // namespace

void pack(const Layer& layer, bool first, const Layer* next, Step& step) {
  step.bias.reserve(step.depth);
  std::copy(layer.bias.begin(), layer.bias.end(), step.bias.data());
  if (step.method == Method::bytes) return pack_bytes(layer, first, next, step);
  if (step.method == Method::narrow) return pack_narrow(layer, step);
  pack_floats(layer, step);
}

}  // namespace huelex::nn
