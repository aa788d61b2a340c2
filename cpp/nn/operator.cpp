// The list of operators, and the reading of attributes.
#include "nn/operator.hpp"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace huelex {
namespace nn {

extern const OperatorType kActivation, kAdd, kAppendMeans, kAveragePool, kConcatenate, kConvolution,
    kDepthwiseConvolution, kGaussianPool, kGlobalAveragePool, kGlobalMaxPool, kImage, kLogSoftmax,
    kMaxPool, kMaxout, kMultiply, kTensor, kUpsample;

namespace {

constexpr const OperatorType* kOperators[]{&kActivation,
                                           &kAdd,
                                           &kAppendMeans,
                                           &kAveragePool,
                                           &kConcatenate,
                                           &kConvolution,
                                           &kDepthwiseConvolution,
                                           &kGaussianPool,
                                           &kGlobalAveragePool,
                                           &kGlobalMaxPool,
                                           &kImage,
                                           &kLogSoftmax,
                                           &kMaxPool,
                                           &kMaxout,
                                           &kMultiply,
                                           &kTensor,
                                           &kUpsample};

// In the order of the enumeration.
constexpr std::string_view kActivations[]{"none",         "relu",       "softsign",        "tanh",
                                          "sigmoid",      "relu6",      "leaky_relu",      "silu",
                                          "hard_sigmoid", "hard_swish", "winner_take_most"};

std::string to_string(Extent extent) {
  return std::to_string(extent.width) + " x " + std::to_string(extent.height);
}

std::string range(const char* kind, double min, double max) {
  char text[80];
  std::snprintf(text, sizeof text, "%s from %g to %g", kind, min, max);
  return text;
}

}  // namespace

void refuse(std::string_view reason) { throw std::invalid_argument(std::string(reason)); }

Extent broadcast_extent(std::span<const Extent> in) {
  constexpr Extent kOnePixel{1, 1};
  Extent common = kOnePixel;
  for (const Extent extent : in) {
    if (common == kOnePixel) common = extent;
    if (extent == common || extent == kOnePixel) continue;
    refuse("its inputs have the sizes " + to_string(common) + " and " + to_string(extent) +
           ", which do not match");
  }
  return common;
}

const OperatorType& operator_type(std::string_view name) {
  for (const OperatorType* type : kOperators) {
    if (type->name == name) return *type;
  }
  refuse("the operator \"" + std::string(name) + "\" is unknown");
}

Spec::Spec(const Node& node) : node_(node), defaults_(default_attributes(node.op)) {
  for (const auto& [key, value] : node.attributes) {
    if (!defaults_.contains(key)) refuse(node.op + " has no attribute \"" + key + "\"");
  }
}

void Spec::refuse_attribute(std::string_view key, std::string_view expected) {
  refuse(std::string(key) + " must be " + std::string(expected));
}

const Attribute& Spec::find(std::string_view key) const {
  for (const Attributes* attributes : {&node_.attributes, &defaults_}) {
    if (const auto found = attributes->find(key); found != attributes->end()) return found->second;
  }
  refuse(node_.op + " has no attribute \"" + std::string(key) + "\"");
}

std::size_t Spec::integer(std::string_view key, std::size_t min, std::size_t max) const {
  const auto* value = std::get_if<std::int64_t>(&find(key));
  if (!value || *value < std::int64_t(min) || *value > std::int64_t(max)) {
    refuse_attribute(key, range("a whole number", min, max));
  }
  return *value;
}

double Spec::real(std::string_view key, double min, double max) const {
  const auto* whole = std::get_if<std::int64_t>(&find(key));
  const double value = whole ? *whole : get<double>(key, "a number");
  if (!(value >= min && value <= max)) refuse_attribute(key, range("a number", min, max));
  return value;
}

std::size_t Spec::choice(std::string_view key, std::span<const std::string_view> names) const {
  const auto found = std::find(names.begin(), names.end(), get<std::string>(key, "a text"));
  if (found != names.end()) return found - names.begin();
  std::string known;
  for (const std::string_view name : names) known.append(known.empty() ? "" : ", ").append(name);
  refuse_attribute(key, "one of " + known);
}

Padding Spec::padding(std::size_t max_vertical, std::size_t max_horizontal) const {
  constexpr std::string_view kForm = "four whole numbers: top, left, bottom and right";
  const auto& list = get<std::vector<std::int64_t>>("padding", kForm);
  if (list.size() != 4) refuse_attribute("padding", kForm);
  for (std::size_t i = 0; i < 4; ++i) {
    const std::int64_t max = i % 2 ? max_horizontal : max_vertical;
    if (list[i] < 0 || list[i] > max) refuse_attribute("padding", range("numbers", 0, max));
  }
  const auto side = [&](int i) { return static_cast<std::size_t>(list[i]); };
  return {side(0), side(1), side(2), side(3)};
}

Quantization Spec::quantization() const {
  const int zero_point = integer("zero_point", 0, kMaxLevel);
  if (real("scale", 0, 1e12) > 0)
    return {static_cast<float>(real("scale", 1e-12, 1e12)), zero_point};
  require(zero_point == 0, "a zero point needs a scale");
  return {};
}

Nonlinearity Spec::nonlinearity() const {
  const auto kind = static_cast<Activation>(choice("activation", kActivations));
  require(kind != Activation::winner_take_most || node_.op == "convolution",
          "only a convolution can have the activation winner_take_most");
  return {kind, static_cast<float>(real("slope", -1e6, 1e6))};
}

Extent Spec::declared_extent() const {
  const Extent extent{integer("height", 0, kMaxDeclaredSide),
                      integer("width", 0, kMaxDeclaredSide)};
  require(!extent.height == !extent.width, "declare both its height and its width, or neither");
  return extent;
}

Work Operator::arrange(Call& call, int) const {
  double values = call.out.size;
  for (const Tensor* in : call.in) values += in->size;
  return {call.out.height, 0.1 * values + multiply_adds * call.out.height * call.out.width / 20};
}

FusedOperator::FusedOperator(const Spec& spec, std::size_t channels)
    : nonlinearity(spec.nonlinearity()) {
  result = {channels, Layout::padded, spec.quantization()};
  activates = true;
}

}  // namespace nn

std::vector<std::string_view> operator_names() {
  std::vector<std::string_view> names;
  for (const nn::OperatorType* type : nn::kOperators) names.push_back(type->name);
  return names;
}

Attributes default_attributes(std::string_view op) {
  const nn::OperatorType& type = nn::operator_type(op);
  Attributes attributes = type.defaults();
  attributes.insert({{"scale", 0.0}, {"zero_point", 0}});
  if (type.max_inputs == 0) {
    attributes.insert({{"height", 0}, {"width", 0}});
  } else {
    attributes.insert({{"activation", "none"}, {"slope", 0.01}});
  }
  return attributes;
}

Attribute attribute(const Node& node, std::string_view key) { return nn::Spec(node).find(key); }

}  // namespace huelex
