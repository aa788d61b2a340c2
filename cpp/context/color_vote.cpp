// A weighted vote over an object's sightings, with hysteresis so that the word does not flicker.
#include <algorithm>

#include "huelex/regions.hpp"

namespace huelex {
namespace {

constexpr float kFullArea = 160 * 160;  // a larger box shows no more of the colour
constexpr float kLead = 1.25f;          // a term takes over with this many times the votes
// Old votes fade only as new weight arrives, and take this many of the best sightings to do so. So
// one good view outlasts many poor ones, but a track that has jumped to another object recovers.
constexpr float kMemory = 75;

}  // namespace

void ColorVote::add(const Region& seen, const Box& box) noexcept {
  const float area = std::min((box.x1 - box.x0) * (box.y1 - box.y0), kFullArea);
  const float weight = area * seen.confidence;
  if (seen.term == kUnlabeled || !(weight > 0)) return;
  max_weight_ = std::max(max_weight_, weight);
  const float kept = 1 - weight / (kMemory * max_weight_);
  for (float& vote : votes_) vote = vote > 1e-6f ? vote * kept : 0;
  total_ = total_ * kept + weight;
  votes_[seen.term] += weight * seen.confidence;
  const bool takes_over =
      result_.term == kUnlabeled || votes_[seen.term] > kLead * votes_[result_.term];
  if (takes_over || (seen.term == result_.term && weight > best_weight_)) {
    result_ = seen;
    best_weight_ = weight;
  }
  result_.confidence = votes_[result_.term] / total_;
  for (std::size_t term = 0; term < votes_.size(); ++term) {
    const float second = result_.runner_up == kUnlabeled ? 0 : votes_[result_.runner_up];
    if (term != result_.term && votes_[term] > second) result_.runner_up = term;
  }
}

}  // namespace huelex
