// Greedy non-maximum suppression (NMS), and box voting (Gidaris and Komodakis, 2015).
// Boxes are taken in order of score, and each is kept unless it conflicts with one already kept.
// Voting then replaces a kept box by the score-weighted mean of all the boxes that agree with it.
// Lowering a score in place of dropping its box is Soft-NMS (Bodla et al., 2017).
#include "detection/nms.hpp"

namespace huelex::detection {

void push_top_k(std::vector<Candidate>& best, std::size_t keep, const Candidate& candidate) {
  if (best.size() == keep) {
    if (!ranks_above(candidate, best.front())) return;
    std::pop_heap(best.begin(), best.end(), ranks_above);
    best.pop_back();
  }
  best.push_back(candidate);
  std::push_heap(best.begin(), best.end(), ranks_above);
}

void non_max_suppression(std::vector<Candidate>& candidates, float max_iou, float max_containment,
                         std::size_t max_kept, std::span<const std::uint32_t> groups) {
  const auto group = [&](const Candidate& c) { return groups.empty() ? c.label : groups[c.label]; };
  std::sort(candidates.begin(), candidates.end(), ranks_above);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < candidates.size() && kept < max_kept; ++i) {
    const Candidate next = candidates[i];
    const auto suppresses = [&](const Candidate& c) {
      return group(c) == group(next) &&
             (iou(c.box, next.box) > max_iou || containment(c.box, next.box) > max_containment);
    };
    if (std::none_of(candidates.begin(), candidates.begin() + kept, suppresses)) {
      candidates[kept++] = next;
    }
  }
  candidates.resize(kept);
}

Box voted_box(const Candidate& winner, std::span<const Candidate> voters, float min_iou) {
  Box mean = winner.box;
  float total = 0;
  for (const Candidate& voter : voters) {
    if (voter.label != winner.label || iou(voter.box, winner.box) < min_iou) continue;
    const float weight = sigmoid(voter.logit);
    total += weight;
    mean = interpolate(mean, voter.box, weight / total);
  }
  return mean;
}

void penalize_overlaps(std::span<Candidate> candidates, float penalty,
                       std::span<const std::uint32_t> groups) {
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    Candidate& c = candidates[i];
    float most = 0;
    for (const Candidate& better : candidates.first(i)) {
      if (groups[better.label] == groups[c.label])
        most = std::max(most, containment(better.box, c.box));
    }
    const float factor = 1 - penalty * most * most;
    if (factor < 1) c.logit = logit_of(factor * sigmoid(c.logit));
  }
  std::ranges::sort(candidates, ranks_above);
}

}  // namespace huelex::detection
