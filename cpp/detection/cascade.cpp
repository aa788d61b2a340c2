// A two-stage cascade of convolutional networks, after Li et al. (2015), "A Convolutional Neural
// Network Cascade for Face Detection".
// 1. The frame becomes an image pyramid (pyramid.cpp).
// 2. A small network scores every window of it and proposes candidates (search.cpp).
// 3. A larger one rescores and refines those, and NMS leaves one for each object (confirm.cpp).
#include "detection/cascade.hpp"

namespace huelex::detection {

void Cascade::arrange(Rect area, const DetectOptions& options, int threads) {
  const float max_size = options.max_size.value_or(INFINITY);
  max_candidates_ = options.candidates;
  pyramid_.arrange(area, options.min_size.value_or(std::min(min_size_, max_size)), max_size);
  search_.reserve(pyramid_, max_candidates_, threads);
  confirmer_.reserve(area.width, area.height, max_candidates_, threads);
}

std::span<const Candidate> Cascade::run(const Image& frame, float, int threads) {
  constexpr float kMinSearchLogit = -3;
  pyramid_.fill(frame, threads);
  std::vector<Candidate>& found = search_.run(pyramid_, kMinSearchLogit, max_candidates_, threads);
  confirmer_.run(pyramid_, found, threads);
  return found;
}

}  // namespace huelex::detection
