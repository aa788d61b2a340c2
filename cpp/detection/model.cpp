#include "detection/model.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <stdexcept>

#include "runtime/text.hpp"

namespace huelex::detection {
namespace {

using Labels = Archive::Texts;

[[noreturn]] void refuse(const std::string& message) { throw std::invalid_argument(message); }

float in_range(double value, const std::string& name, double low, double high) {
  if (value >= low && value <= high) return value;
  char range[64];
  std::snprintf(range, sizeof range, " must be from %g to %.10g", low, high);
  refuse("the detector's " + name + range);
}

float number(const Archive& archive, const std::string& name, double low, double high) {
  const auto& values = archive.get<Archive::Numbers>(name);
  return in_range(values.size() == 1 ? values[0] : NAN, name, low, high);
}

// A whole number for each label, up to `high`.
std::vector<std::uint32_t> per_label(const Archive& archive, const std::string& name,
                                     std::size_t labels, double high) {
  const auto& values = archive.get<Archive::Numbers>(name);
  if (values.size() != labels) refuse("the detector's " + name + " needs a number for each label");
  std::vector<std::uint32_t> whole;
  for (const double value : values) whole.push_back(in_range(value, name, 0, high));
  return whole;
}

bool reads_one_image(const Network& network) {
  return network.input_ports().size() == 1 && network.graph().inputs[0].op == "image";
}

const Labels& labels_of(const Archive& archive) {
  if (!archive.entries.contains("detector")) refuse("the model file holds no detector");
  return archive.get<Labels>("detector");
}

Cascade::Model read_cascade(const Archive& archive, std::size_t labels) {
  Cascade::Model model{archive.get<Network>("search"), archive.get<Network>("confirm"),
                       number(archive, "min_size", DetectOptions::kMinSize, kMaxSide)};
  for (const Network* network : {&model.search, &model.confirm}) {
    const std::size_t outputs = kOutputsPerLabel * labels;
    if (network->outputs() != outputs || network->output_ports()[0].channels != outputs ||
        !reads_one_image(*network)) {
      refuse("the detector's networks must give five values for each label");
    }
  }
  Search{model.search};
  return model;
}

// The number in a name such as "stride16", or 0.
std::size_t stride_in(std::string_view name) {
  constexpr std::string_view kPrefix = "stride";
  if (!name.starts_with(kPrefix)) return 0;
  std::uint16_t stride = 0;
  const char* const end = name.data() + name.size();
  return std::from_chars(name.data() + kPrefix.size(), end, stride).ptr == end ? stride : 0;
}

std::vector<float> strides_of(const Network& network, std::size_t labels) {
  if (!reads_one_image(network)) refuse("the detector's network must read one image");
  // The smallest picture of a pass, and one whose sides no usual stride divides.
  const Extent smallest{SingleShot::kMinSide, SingleShot::kMinSide}, odd{196, 332};
  std::vector<Extent> extents;
  try {
    network.output_extents({&smallest, 1});
    extents = network.output_extents({&odd, 1});
  } catch (const std::invalid_argument& error) {
    refuse(std::string("the detector's network must take any sides that are multiples of 4, from "
                       "16 up: ") +
           error.what());
  }
  std::vector<float> strides;
  for (const Port& port : network.output_ports()) {
    const float stride = stride_in(port.name);
    const Extent cells = extents[strides.size()];
    const std::string output = "the detector's output '" + excerpt(port.name) + "'";
    if (!(std::abs(cells.width * stride - odd.width) < stride &&
          std::abs(cells.height * stride - odd.height) < stride)) {
      refuse(output + " must be named for the pixels between its cells, as in 'stride8'");
    }
    if (port.channels != labels + 4) {
      refuse(output + " must have a channel for each label, and four for the box");
    }
    strides.push_back(stride);
  }
  return strides;
}

SingleShot::Model read_single_shot(const Archive& archive, std::size_t labels) {
  const Network& network = archive.get<Network>("network");
  return {.network = network,
          .strides = strides_of(network, labels),
          .groups = per_label(archive, "groups", labels, labels),
          .area = number(archive, "area", 1024, 1 << 24),
          .max_enlargement = number(archive, "max_enlargement", 1, 8),
          .shrink = number(archive, "shrink", 1.5, 16),
          .min_size = number(archive, "min_size", 1, 64),
          .coarse_min_size = number(archive, "coarse_min_size", 1, 1024),
          .fine_max_size = number(archive, "fine_max_size", 16, kMaxSide),
          .nms_iou = number(archive, "nms_iou", 0, 1),
          .voting_iou = number(archive, "voting_iou", 0.01, 1),
          .overlap_penalty = number(archive, "overlap_penalty", 0, 1)};
}

decltype(Model::finder) read_finder(const Archive& archive, std::size_t labels) {
  if (labels == 0) refuse("a detector needs at least one label");
  if (archive.entries.contains("network")) return read_single_shot(archive, labels);
  return read_cascade(archive, labels);
}

// Adds the classifier's labels to `states`.
StateClassifier read_classifier(const Archive& archive, const std::string& name,
                                std::uint32_t label, Labels& states) {
  const Network& network = archive.get<Network>(name + ".network");
  const Labels& own = archive.get<Labels>(name + ".labels");
  const auto& reading = archive.get<Archive::Numbers>(name + ".reading");
  const std::string what = "classifier for '" + excerpt(name) + "'";
  if (!reads_one_image(network) || own.empty() || network.outputs() != own.size() ||
      network.output_ports()[0].channels != own.size()) {
    refuse("the detector's " + what + " must give a crop one value for each state");
  }
  if (states.size() + own.size() > kNoState) refuse("a detector has at most 65,535 states");
  if (reading.size() != 3) refuse("the detector's " + what + " needs three settings");
  const std::uint16_t first = states.size();
  states.insert(states.end(), own.begin(), own.end());
  return {.network = network,
          .label = label,
          .first_state = first,
          .context = in_range(reading[0], what + ": its context", 0.25, 4),
          .min_height = in_range(reading[1], what + ": its min_height", 0, kMaxSide),
          .min_probability = in_range(reading[2], what + ": its min_probability", 0, 1)};
}

}  // namespace

Model::Model(const Archive& archive)
    : labels(labels_of(archive)),
      finder(read_finder(archive, labels.size())),
      min_size(std::visit([](const auto& model) { return model.min_size; }, finder)),
      threshold(archive.entries.contains("threshold") ? number(archive, "threshold", 0, 1) : 0.5f),
      colored(labels.size(), true) {
  if (archive.entries.contains("colored")) {
    const auto flags = per_label(archive, "colored", labels.size(), 1);
    colored.assign(flags.begin(), flags.end());
  }
  for (std::uint32_t label = 0; label < labels.size(); ++label) {
    if (!archive.entries.contains(labels[label] + ".network")) continue;
    classifiers.push_back(read_classifier(archive, labels[label], label, states));
  }
}

}  // namespace huelex::detection
