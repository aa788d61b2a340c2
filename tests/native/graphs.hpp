// Graphs that the checks build for themselves.
#pragma once

#include <random>

#include "checks.hpp"

namespace checks {

inline Weights<float> random_weights(std::mt19937& random, std::vector<std::size_t> shape) {
  std::size_t count = 1;
  for (const std::size_t side : shape) count *= side;
  Weights<float> weights{shape, std::vector<float>(count)};
  const float unit = 0.003f / std::sqrt(1.0f * count / shape.back());
  for (float& value : weights.values) value = unit * (static_cast<int>(random() % 1401) - 700);
  return weights;
}

// Most operators, on an image of any size from 16 x 16, in int8 or in float32.
inline Graph branching_graph(bool int8) {
  using Numbers = std::vector<std::int64_t>;
  std::mt19937 random(0);
  Graph graph{{{"image", "image", {}, {{"scale", int8 ? kHalvedByteScale : 0.0}}}}, {}, {}};
  const auto add = [&](const char* op, const char* name, std::vector<std::string> inputs,
                       Attributes attributes = {}) {
    if (int8) attributes.insert({{"scale", 0.02}, {"zero_point", 50}});
    graph.nodes.push_back({op, name, std::move(inputs), std::move(attributes)});
  };
  const auto filter = [&](std::vector<std::size_t> shape, int stride, const char* activation) {
    return Attributes{{"weights", random_weights(random, shape)},
                      {"stride", stride},
                      {"padding", Numbers(4, shape[0] / 2)},
                      {"activation", activation}};
  };
  add("convolution", "stem", {"image"}, filter({3, 3, 3, 40}, 2, "relu"));
  add("convolution", "branch", {"stem"}, filter({3, 3, 40, 40}, 1, "none"));
  add("add", "residual", {"stem", "branch"}, {{"activation", "relu"}});
  add("max_pool", "small", {"residual"});
  add("depthwise_convolution", "depthwise", {"small"}, filter({3, 3, 40}, 1, "hard_swish"));
  add("global_average_pool", "mean", {"depthwise"});
  add("convolution", "gate", {"mean"}, filter({1, 1, 40, 40}, 1, "hard_sigmoid"));
  add("multiply", "gated", {"depthwise", "gate"});
  add("convolution", "few", {"gated"}, filter({1, 1, 40, 5}, 1, "leaky_relu"));
  add("upsample", "large", {"few", "stem"}, {{"mode", "bilinear"}});
  add("upsample", "blocks", {"gated", "stem"});
  add("concatenate", "joined", {"large", "blocks", "mean"});
  add("convolution", "head", {"joined"}, filter({3, 3, 85, 18}, 2, "none"));
  add("maxout", "best", {"head"});
  graph.outputs = {"best", "joined"};
  return graph;
}

inline std::vector<double> flattened(std::span<const Maps> outputs) {
  std::vector<double> values;
  for (const Maps& maps : outputs) {
    for (std::size_t i = 0; i < maps.height * maps.width; ++i) {
      values.insert(values.end(), maps.at(0, i), maps.at(0, i) + maps.channels);
    }
  }
  return values;
}

}  // namespace checks
