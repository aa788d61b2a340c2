// Checks a description of layers and chooses their kernels.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "nn/encoder.hpp"
#include "nn/plan.hpp"

namespace huelex {
namespace {

using nn::Method;

// Limits that keep a damaged or hostile description from taking much memory or time.
constexpr std::size_t kMostLayers = 64;
constexpr int kLargestFilter = 128, kMostChannels = 1 << 16, kMostByteTaps = 1 << 16;
constexpr double kMostValues = 1 << 26, kMostMultiplyAdds = 1 << 30;

bool within(double x, double low, double high) { return x >= low && x <= high; }

bool finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}

// What is wrong with a convolution, or null. `previous` is null for the first layer.
const char* convolution_fault(const Layer& l, const Layer* previous, std::size_t channels) {
  if (!within(l.outputs, 1, kMostChannels)) return "it needs from 1 to 65,536 outputs";
  if (!within(l.inputs, previous ? channels : 1, channels)) {
    return "its inputs do not match the channels before it";
  }
  const std::size_t taps = static_cast<std::size_t>(l.size) * l.size * l.inputs;
  if (l.weights.size() != taps * l.outputs || l.bias.size() != std::size_t(l.outputs)) {
    return "the number of weights or biases does not match its shape";
  }
  if (!finite(l.weights) || !finite(l.bias)) return "its weights are not all finite";
  if (!within(l.dilation, 1, 512)) return "the dilation must be from 1 to 512";
  if (!within(l.pad_before, 0, l.size) || !within(l.pad_after, 0, l.size)) {
    return "the padding must be from 0 to the filter's size";
  }
  if (l.replicate && previous) return "only the first layer can replicate its border";
  if (l.activation == Activation::compete) {
    if (!(l.gamma >= 0 && l.gamma < 1 && within(l.theta, 0, 1e30))) {
      return "competition needs 0 <= gamma < 1 and theta >= 0";
    }
  }
  if (l.step == 0) return nullptr;
  if (!within(l.step, 1e-12, 1e12) || !within(l.zero_point, 0, previous ? 0 : nn::kLargestByte)) {
    return "its 8-bit step or zero point is out of range";
  }
  if (previous ? previous->step == 0 || previous->activation != Activation::relu : l.dilation > 1) {
    return "8-bit layers must come first, with ReLU between them and the first not dilated";
  }
  return taps > kMostByteTaps ? "its filters are too large for 8 bits" : nullptr;
}

const char* fault(const Network::Plan& plan, std::size_t i, std::size_t channels) {
  const Layer& l = plan.layers[i];
  if (l.kind > LayerKind::log_softmax || l.activation > Activation::compete) {
    return "its kind or activation is unknown";
  }
  if (!within(l.size, 1, kLargestFilter) || !within(l.stride, 1, 512)) {
    return "the size must be from 1 to 128 and the stride from 1 to 512";
  }
  if (l.kind == LayerKind::convolution) {
    return convolution_fault(l, i ? &plan.layers[i - 1] : nullptr, channels);
  }
  if (i == 0) return "the first layer must be a convolution";
  if (l.pad_before || l.pad_after || l.pool || l.step != 0 || l.activation == Activation::compete) {
    return "only a convolution can pad, pool, compete or work in 8 bits";
  }
  if (l.kind == LayerKind::gaussian_pool && !within(l.sigma, 0.1, 1e6)) {
    return "sigma must be at least 0.1";
  }
  if (l.kind >= LayerKind::strongest && (channels % l.size || l.activation != Activation::none)) {
    return "its size must divide the channels, and it takes no activation";
  }
  if (l.kind == LayerKind::append_color && plan.layers[0].step > 0) {
    return "colour maps cannot be appended in an 8-bit network";
  }
  return nullptr;
}

bool is_odd_filter(const Layer& l) {
  const std::size_t taps = l.weights.size() / l.outputs;
  for (std::size_t i = 0; i < l.weights.size(); ++i) {
    const std::size_t opposite = (taps - 1 - i / l.outputs) * l.outputs + i % l.outputs;
    if (l.weights[i] != -l.weights[opposite]) return false;
  }
  return l.size % 2 && std::all_of(l.bias.begin(), l.bias.end(), [](float b) { return b == 0; });
}

Method choose_method(const Network::Plan& plan, std::size_t i, std::size_t extent) {
  const Layer &l = plan.layers[i], *next = plan.after(i);
  if (l.step > 0) return Method::bytes;
  if (l.pool) return Method::floats;
  if (i > 0) {
    const bool whole_vectors = plan.steps[i - 1].depth % nn::kChannelBlock == 0;
    return whole_vectors && extent == 1 && l.activation != Activation::compete ? Method::narrow
                                                                               : Method::floats;
  }
  const bool edges = l.activation == Activation::compete && l.inputs == 1 && l.outputs == 4 &&
                     l.stride == 1 && l.dilation == 1 && next &&
                     next->kind == LayerKind::gaussian_pool && is_odd_filter(l);
  return edges ? Method::edges : Method::floats;
}

}  // namespace

Network::Plan::Plan(Input input_, std::vector<Layer> layers_)
    : input(std::move(input_)), layers(std::move(layers_)), planes(nn::count_planes(input)) {
  if (layers.empty() || layers.size() > kMostLayers) {
    throw std::invalid_argument("a network needs from 1 to 64 layers");
  }
  plain_rgb = input.planes == std::vector{Plane::red, Plane::green, Plane::blue} &&
              !input.contrast && !input.root && layers[0].inputs == 3 && layers[0].step == 0 &&
              !layers[0].replicate;
  std::size_t extent = input.size, channels = planes;
  double values = 0;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const auto refuse = [i](const char* reason) {
      throw std::invalid_argument("layer " + std::to_string(i + 1) + ": " + reason);
    };
    if (const char* reason = fault(*this, i, channels)) refuse(reason);
    const double padded = extent + layer.pad_before + layer.pad_after;
    values += padded * padded * nn::round_up(channels, nn::kChannelBlock);
    extent = nn::output_extent(layer, extent);
    if (extent == 0) refuse("the maps before it are smaller than its filter");

    nn::Step& step = steps.emplace_back();
    if (layer.kind == LayerKind::convolution) channels = layer.outputs;
    if (layer.kind == LayerKind::append_color) channels += planes - layers[0].inputs;
    if (layer.kind == LayerKind::strongest) channels /= layer.size;
    step.channels = channels;
    step.depth = nn::round_up(channels, nn::kChannelBlock);
    const double pixels = extent * extent;
    multiply_adds += pixels * layer.weights.size() * (layer.pool ? 4 : 1);
    if (values + pixels * step.depth > kMostValues || multiply_adds > kMostMultiplyAdds) {
      refuse("the network is too large");
    }
    if (layer.kind == LayerKind::gaussian_pool || layer.kind == LayerKind::average) {
      step.depth = steps[i - 1].depth;
    } else if (layer.kind == LayerKind::convolution) {
      step.method = choose_method(*this, i, extent);
      if (step.method == Method::edges) step.depth = 4;
      nn::pack(layer, i ? steps[i - 1].depth : (plain_rgb ? 3 : 0), after(i), step);
    }
  }
  outputs = extent * extent * channels;
}

Network::Network(Input input, std::vector<Layer> layers)
    : plan_(std::make_shared<Plan>(std::move(input), std::move(layers))) {}

const Input& Network::input() const noexcept { return plan_->input; }
const std::vector<Layer>& Network::layers() const noexcept { return plan_->layers; }
std::size_t Network::outputs() const noexcept { return plan_->outputs; }

Network Network::dense(int step) const {
  if (step < 1) throw std::invalid_argument("the step between windows must be at least 1");
  std::vector<Layer> layers = plan_->layers;
  const auto shares_work = [](const Layer& l) {
    return l.kind == LayerKind::convolution && !l.pad_before && !l.pad_after && !l.pool;
  };
  if (input().exposure || input().contrast || outputs() != plan_->steps.back().channels ||
      !std::all_of(layers.begin(), layers.end(), shares_work)) {
    throw std::invalid_argument(
        "a dense search needs unpadded, unpooled convolutions that end in one position, and no "
        "per-crop normalisation");
  }
  // The distance in pixels between the units of a layer: within one window, and in the dense map.
  int in_window = 1, in_map = 1;
  for (Layer& layer : layers) {
    layer.dilation *= in_window / in_map;
    in_window *= layer.stride;
    if (in_window > 1 << 12)
      throw std::invalid_argument("the strides are too long for a dense search");
    const int wanted = &layer == &layers.back() ? step : std::gcd(in_window, step);
    layer.stride = wanted / in_map;
    in_map = wanted;
  }
  return Network(input(), std::move(layers));
}

}  // namespace huelex
