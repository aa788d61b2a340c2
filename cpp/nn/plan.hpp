// A checked network with its weights packed for the kernels.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "huelex/network.hpp"
#include "nn/tensor.hpp"

namespace huelex {
namespace nn {

// Which kernel runs a convolution.
enum class Method { floats, bytes, narrow, edges };

struct Step {
  std::size_t channels = 0, depth = 0;  // of the result; depth counts the padding too
  Method method = Method::floats;
  std::vector<Tap> taps;
  Buffer weights, bias, scale;
  std::size_t weight_stride = 0;
};

// Lays out a convolution's weights for step.method. `next` is null after the last layer.
void pack(const Layer& layer, bool first, const Layer* next, Step& step);

}  // namespace nn

struct Network::Plan {
  Plan(Input input, std::vector<Layer> layers);
  ~Plan();

  Input input;
  std::vector<Layer> layers;
  std::vector<nn::Step> steps;
  std::size_t planes = 0, outputs = 0;
  double multiply_adds = 0;

  // Working memory left by earlier calls of Network::score. No lock, so a fork cannot strand one.
  mutable std::array<std::atomic<Runner::State*>, 64> idle{};

  const Layer* after(std::size_t i) const noexcept {
    return i + 1 < layers.size() ? &layers[i + 1] : nullptr;
  }
};

}  // namespace huelex
