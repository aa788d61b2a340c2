#include "detection/boxes.hpp"

namespace huelex::detection {

Candidate answer(Box window, std::uint32_t label, const float* outputs, Box bounds) {
  const auto change = [&](int i) { return std::clamp(outputs[i] / kCorrectionScale, -1.0f, 1.0f); };
  const float w = width(window), h = height(window);
  const Box box =
      intersection(around(center_x(window) + change(1) * w, center_y(window) + change(2) * h,
                          w * std::exp(change(3)), h * std::exp(change(4))),
                   bounds);
  if (width(box) >= 2 && height(box) >= 2 && !std::isnan(outputs[0])) {
    return {window, box, outputs[0], label};
  }
  return {window, window, -INFINITY, label};
}

void suppress(std::vector<Candidate>& candidates, float most_overlap, float most_inside,
              std::size_t most) {
  std::sort(candidates.begin(), candidates.end(), better);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < candidates.size() && kept < most; ++i) {
    const Candidate next = candidates[i];
    const auto hides = [&](const Candidate& c) {
      const float shared = area(intersection(c.box, next.box));
      return c.label == next.label && shared > 0 &&
             (overlap(c.box, next.box) > most_overlap ||
              shared > most_inside * std::min(area(c.box), area(next.box)));
    };
    if (std::none_of(candidates.begin(), candidates.begin() + kept, hides)) {
      candidates[kept++] = next;
    }
  }
  candidates.resize(kept);
}

}  // namespace huelex::detection
