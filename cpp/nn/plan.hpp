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

// Filters laid out for one kernel.
struct Filters {
  std::size_t count = 0;
  std::vector<Tap> taps;
  Buffer weights;
  std::size_t stride = 0;
  std::size_t run = 0;  // the floats in a tap of the narrow kernel
};

struct Step {
  std::size_t channels = 0, depth = 0;  // of the result; depth counts the padding too
  Method method = Method::floats;
  // One or two filters past a whole number of vectors, as in 49 or 50, would cost a vector of
  // their own. The narrow kernel takes those.
  Filters filters, leftover;
  Buffer bias, scale;
};

// Lays out a convolution's weights for step.method. `in_depth` is the floats in a pixel of its
// input, or 0 if that is planar. `next` is null after the last layer.
void pack(const Layer& layer, std::size_t in_depth, const Layer* next, Step& step);

}  // namespace nn

struct Network::Plan {
  Plan(Input input, std::vector<Layer> layers);
  ~Plan();

  Input input;
  std::vector<Layer> layers;
  std::vector<nn::Step> steps;
  std::size_t planes = 0, outputs = 0;
  double multiply_adds = 0;
  bool plain_rgb = false;  // the input needs no more than a change of type, so it stays interleaved

  // Working memory left by earlier calls of Network::score. No lock, so a fork cannot strand one.
  mutable std::array<std::atomic<Runner::State*>, 64> idle{};

  const Layer* after(std::size_t i) const noexcept {
    return i + 1 < layers.size() ? &layers[i + 1] : nullptr;
  }
};

}  // namespace huelex
