// Detections as NumPy arrays, and back.
#pragma once

#include "bindings/common.hpp"
#include "huelex/detector.hpp"

namespace huelex::bindings {

// An array of one field of each item. Boxes give the shape (N, 4).
template <class Items, class Field>
auto column(const Items& items, Field field) {
  using Value = std::remove_cvref_t<decltype(std::invoke(field, items[0]))>;
  if constexpr (std::is_same_v<Value, Box>) {
    Array<float> out({items.size(), std::size_t{4}});
    float* next = out.mutable_data();
    for (const auto& item : items) {
      const Box box = std::invoke(field, item);
      for (const float corner : {box.x0, box.y0, box.x1, box.y1}) *next++ = corner;
    }
    return out;
  } else {
    Array<Value> out(items.size());
    Value* next = out.mutable_data();
    for (const auto& item : items) *next++ = std::invoke(field, item);
    return out;
  }
}

// Detections cross the border as parallel arrays: boxes, scores, labels, terms and their
// confidences, and states and theirs.
using Columns = std::tuple<Array<float>, Array<float>, Array<std::uint32_t>, Array<std::uint8_t>,
                           Array<float>, Array<std::uint16_t>, Array<float>>;

inline Columns to_columns(std::span<const Detection> found) {
  return {column(found, &Detection::box),
          column(found, &Detection::score),
          column(found, [](const Detection& d) { return d.label.index; }),
          column(found, [](const Detection& d) { return d.color.term; }),
          column(found, [](const Detection& d) { return d.color.confidence; }),
          column(found, [](const Detection& d) { return d.label.state; }),
          column(found, [](const Detection& d) { return d.label.state_confidence; })};
}

inline std::vector<Detection> from_columns(const Columns& columns) {
  const auto& [boxes, scores, labels, terms, confidences, states, state_confidences] = columns;
  const py::ssize_t count = scores.size();
  require(boxes.size() == 4 * count && labels.size() == count && terms.size() == count &&
              confidences.size() == count && states.size() == count &&
              state_confidences.size() == count,
          "each array needs one item for each detection");
  std::vector<Detection> found(count);
  for (py::ssize_t i = 0; i < count; ++i) {
    const float* box = boxes.data() + 4 * i;
    found[i] = {{box[0], box[1], box[2], box[3]}, scores.data()[i], labels.data()[i], {}};
    found[i].color.term = terms.data()[i];
    found[i].color.confidence = confidences.data()[i];
    found[i].label.state = states.data()[i];
    found[i].label.state_confidence = state_confidences.data()[i];
  }
  return found;
}

}  // namespace huelex::bindings
