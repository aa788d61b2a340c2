// What a detector's file holds, checked. docs/reference/files.md lists the entries.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "detection/cascade.hpp"
#include "detection/single_shot.hpp"
#include "detection/states.hpp"

namespace huelex::detection {

struct Model {
  // Throws std::invalid_argument, naming the entry that is wrong.
  explicit Model(const Archive& archive);

  static const Model& of(const Detector& detector) noexcept { return *detector.model_; }

  std::vector<std::string> labels;
  std::variant<Cascade::Model, SingleShot::Model> finder;
  float min_size, threshold;
  std::vector<bool> colored;  // for each label
  std::vector<StateClassifier> classifiers;
  std::vector<std::string> states;  // of all the classifiers
};

}  // namespace huelex::detection
