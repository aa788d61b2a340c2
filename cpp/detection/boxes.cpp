// Bounding-box regression, in the parameterisation of R-CNN (Girshick et al., 2014).
// The deltas move a window's centre by parts of its width and height, and scale each side by an
// exponential. They are clamped first, and the box is then clipped to the picture.
#include "detection/boxes.hpp"

namespace huelex::detection {

Candidate decode(Box window, std::uint32_t label, const float* outputs, Box bounds) {
  const auto delta = [&](int i) { return std::clamp(outputs[i] / kDeltaScale, -1.0f, 1.0f); };
  const float w = width(window), h = height(window);
  const Box box =
      intersection(from_center(center_x(window) + delta(1) * w, center_y(window) + delta(2) * h,
                               w * std::exp(delta(3)), h * std::exp(delta(4))),
                   bounds);
  if (width(box) >= 2 && height(box) >= 2 && !std::isnan(outputs[0])) {
    return {window, box, outputs[0], label};
  }
  return {window, window, -INFINITY, label};
}

}  // namespace huelex::detection
