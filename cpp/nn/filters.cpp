#include "nn/filters.hpp"

#include <algorithm>
#include <cmath>

namespace huelex::nn {
namespace {

constexpr std::size_t kMaxInt8Taps = 1 << 16;  // so that a sum fits in 32 bits
constexpr double kMaxPaddedWeights = 1 << 26;

bool finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}

// An array with one value for each filter, or an empty one.
const std::vector<float>& per_filter(const Spec& spec, std::string_view key, std::size_t outputs) {
  const auto& array = spec.get<Weights<float>>(key, "an array of floats");
  if (!array.values.empty() &&
      (array.values.size() != outputs || array.shape != std::vector{outputs})) {
    refuse(std::string(key) + " must have one value for each filter");
  }
  if (!finite(array.values)) refuse(std::string(key) + " must be finite");
  return array.values;
}

}  // namespace

Attributes filter_attributes() {
  return {{"weights", Weights<float>{}},
          {"bias", Weights<float>{}},
          {"weight_scales", Weights<float>{}},
          {"stride", 1},
          {"dilation", 1},
          {"padding", std::vector<std::int64_t>(4)}};
}

Filters::Filters(const Spec& spec, bool depthwise) {
  const auto* int8 = std::get_if<Weights<std::int8_t>>(&spec.find("weights"));
  const auto* real = int8 ? nullptr : &spec.get<Weights<float>>("weights", "an array");
  const std::vector<std::size_t>& shape = int8 ? int8->shape : real->shape;
  require(shape.size() == (depthwise ? 3 : 4),
          depthwise ? "weights need the shape (rows, columns, channels)"
                    : "weights need the shape (rows, columns, inputs, outputs)");
  for (std::size_t i = 0; i < shape.size(); ++i) {
    require(shape[i] >= 1 && shape[i] <= (i < 2 ? kMaxFilterSide : kMaxChannels),
            i < 2 ? "its filter's size must be from 1 to 128"
                  : "it needs from 1 to 65,536 inputs and outputs");
  }
  inputs = depthwise ? 1 : shape[2], outputs = shape.back(), taps = shape[0] * shape[1] * inputs;
  require((int8 ? int8->values.size() : real->values.size()) == taps * outputs,
          "the number of weights does not match their shape");
  require(1.0 * taps * round_up(outputs, kChannelBlock) <= kMaxPaddedWeights,
          "its weights are too large");
  window = {shape[0], shape[1], spec.integer("stride", 1, kMaxStride),
            spec.integer("dilation", 1, kMaxStride)};
  window.padding = spec.padding(window.reach(window.rows), window.reach(window.columns));

  const auto &bias = per_filter(spec, "bias", outputs),
             &scales = per_filter(spec, "weight_scales", outputs);
  bias_ = bias.empty() ? nullptr : bias.data();
  require(scales.empty() == !int8, "int8 weights, and no others, need weight_scales");
  require(!spec.inputs[0].int8() || taps <= kMaxInt8Taps, "its filters are too large for int8");
  if (int8) {
    levels_ = int8->values;
    scales_.assign(scales.begin(), scales.end());
    require(*std::min_element(levels_.begin(), levels_.end()) >= -kMaxLevel,
            "int8 weights must be from -127 to 127");
    require(*std::min_element(scales.begin(), scales.end()) >= 0,
            "weight_scales must not be negative");
    return;
  }
  require(finite(real->values), "its weights are not all finite");
  reals_ = real->values.data();
  if (spec.inputs[0].int8()) quantize();
}

void Filters::quantize() {
  scales_.assign(outputs, 1e-20);
  levels_.resize(taps * outputs);
  for (std::size_t k = 0; k < taps; ++k) {
    for (std::size_t n = 0; n < outputs; ++n)
      scales_[n] = std::max<double>(scales_[n], std::abs(real(k, n)));
  }
  for (double& scale : scales_) scale /= kMaxLevel;
  for (std::size_t k = 0; k < taps; ++k) {
    for (std::size_t n = 0; n < outputs; ++n)
      levels_[k * outputs + n] = std::lrint(real(k, n) / scales_[n]);
  }
}

Scaling::Scaling(const Filters& filters, const Spec& spec) : int8_(spec.inputs[0].int8()) {
  bias_.reserve(filters.outputs);
  if (!int8_) {
    for (std::size_t n = 0; n < filters.outputs; ++n) bias_.data()[n] = filters.bias(n);
    return;
  }
  multiplier_.reserve(filters.outputs);
  std::vector<int> sums(filters.outputs);
  for (std::size_t k = 0; k < filters.taps; ++k) {
    for (std::size_t n = 0; n < filters.outputs; ++n) sums[n] += filters.level(k, n);
  }
  // Returns a bound on the results.
  const auto fold = [&, in = spec.inputs[0].quantization](Quantization out) {
    const double largest_sum = 1.0 * kMaxLevel * kMaxLevel * filters.taps;
    double bound = 0;
    for (std::size_t n = 0; n < filters.outputs; ++n) {
      const double unit = filters.scale(n) * in.scale;
      const double bias =
          (filters.bias(n) - unit * in.zero_point * sums[n]) / out.scale + out.zero_point;
      multiplier_.data()[n] = unit / out.scale, bias_.data()[n] = bias;
      bound = std::max(bound, largest_sum * unit / out.scale + std::abs(bias));
    }
    return bound;
  };
  const Activation activation = spec.nonlinearity().kind;
  const Quantization out = spec.quantization();
  to_levels_ = out.scale > 0 && activation <= Activation::relu && fold(out) < kMaxUnclippedLevel;
  if (!to_levels_) fold({1, 0});
  min_level_ = to_levels_ && activation == Activation::relu ? out.zero_point : 0;
}

}  // namespace huelex::nn
