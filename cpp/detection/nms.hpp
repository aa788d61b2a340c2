// The choice among boxes that overlap.
#pragma once

#include <span>
#include <vector>

#include "detection/boxes.hpp"

namespace huelex::detection {

// Leaves at most `max_kept` candidates, best first. Two of one label conflict if their IoU is above
// `max_iou`, or if more than `max_containment` of either one lies in the other.
void non_max_suppression(std::vector<Candidate>& candidates, float max_iou, float max_containment,
                         std::size_t max_kept);

// The score-weighted mean of the boxes of the winner's label that have at least `min_iou` with it.
Box voted_box(const Candidate& winner, std::span<const Candidate> voters, float min_iou);

}  // namespace huelex::detection
