// Geometry of boxes, and the candidates that the detector's stages hand on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

#include "huelex/image.hpp"

namespace huelex::detection {

// A network's outputs for one label: a logit and four box deltas. Those are the shift of the box's
// centre in widths and heights and the logarithms of its growth, each times kDeltaScale.
inline constexpr std::size_t kOutputsPerLabel = 5;
inline constexpr float kDeltaScale = 4;

inline constexpr std::size_t kMaxSide = 1 << 16;  // of a frame

// Whole pixels of a frame.
struct Rect {
  std::size_t x, y, width, height;

  bool operator==(const Rect&) const = default;
};

struct Candidate {
  Box window;  // what the network saw, or the cell that gave it
  Box box;     // the window with the deltas applied
  float logit;
  std::uint32_t label;
};

// By score. A total order, so that results do not depend on which thread found what.
inline constexpr auto ranks_above = [](const Candidate& a, const Candidate& b) {
  if (a.logit != b.logit) return a.logit > b.logit;
  return std::tie(a.label, a.window.y0, a.window.x0, a.window.y1, a.window.x1) <
         std::tie(b.label, b.window.y0, b.window.x0, b.window.y1, b.window.x1);
};

inline float width(Box b) { return b.x1 - b.x0; }
inline float height(Box b) { return b.y1 - b.y0; }
inline float area(Box b) { return std::max(width(b), 0.0f) * std::max(height(b), 0.0f); }
inline float center_x(Box b) { return (b.x0 + b.x1) / 2; }
inline float center_y(Box b) { return (b.y0 + b.y1) / 2; }

inline Box from_center(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

// About its centre.
inline Box grown(Box b, float factor) {
  return from_center(center_x(b), center_y(b), factor * width(b), factor * height(b));
}

inline Box shifted(Box b, float x, float y) { return {b.x0 + x, b.y0 + y, b.x1 + x, b.y1 + y}; }

// From `a` at 0 to `b` at 1.
inline Box interpolate(Box a, Box b, float t) {
  return {a.x0 + t * (b.x0 - a.x0), a.y0 + t * (b.y0 - a.y0), a.x1 + t * (b.x1 - a.x1),
          a.y1 + t * (b.y1 - a.y1)};
}

inline Box intersection(Box a, Box b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

// Intersection over union.
inline float iou(Box a, Box b) {
  const float shared = area(intersection(a, b));
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

// The share of the smaller box that lies in the other.
inline float containment(Box a, Box b) {
  const float shared = area(intersection(a, b));
  return shared > 0 ? shared / std::min(area(a), area(b)) : 0;
}

inline float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }
inline float logit_of(float score) { return std::log(score / (1 - score)); }

// Applies one label's `outputs` to `window`. The box is clipped to `bounds`; if next to nothing is
// left of it, or an output is NaN, the logit is minus infinity.
Candidate decode(Box window, std::uint32_t label, const float* outputs, Box bounds);

}  // namespace huelex::detection
