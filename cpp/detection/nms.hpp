// The choice among boxes that overlap.
#pragma once

#include <span>
#include <vector>

#include "detection/boxes.hpp"

namespace huelex::detection {

// Keeps the `keep` best in a heap, which has the worst on top.
void push_top_k(std::vector<Candidate>& best, std::size_t keep, const Candidate& candidate);

// Leaves at most `max_kept` candidates, best first. Two of one group conflict if their IoU is above
// `max_iou`, or if more than `max_containment` of either one lies in the other. `groups` has each
// label's group; without it, each label is one.
void non_max_suppression(std::vector<Candidate>& candidates, float max_iou, float max_containment,
                         std::size_t max_kept, std::span<const std::uint32_t> groups = {});

// The score-weighted mean of the boxes of the winner's label that have at least `min_iou` with it.
Box voted_box(const Candidate& winner, std::span<const Candidate> voters, float min_iou);

// Takes candidates that come best first, and sorts them again. Each score is multiplied by
// 1 - penalty c^2, where c is the greatest containment between its box and a better one of its
// group.
void penalize_overlaps(std::span<Candidate> candidates, float penalty,
                       std::span<const std::uint32_t> groups);

}  // namespace huelex::detection
