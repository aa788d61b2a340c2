// A weighted vote whose old ballots fade, with hysteresis so that its answer does not flicker.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace huelex::detection {

// Among any number of choices. It keeps the few that have the most weight.
class Vote {
 public:
  // The weight so far is multiplied by `kept`. `confidence` is the ballot's own probability.
  void add(std::uint32_t choice, float weight, float confidence, float kept) noexcept {
    for (Tally& each : tallies_) each.weight *= kept, each.sure *= kept;
    auto own = std::ranges::find(tallies_, choice, &Tally::choice);
    if (own == tallies_.end()) {
      own = std::ranges::min_element(tallies_.begin() + 1, tallies_.end(), {}, &Tally::weight);
      *own = {choice, 0, 0};
    }
    own->weight += weight, own->sure += weight * confidence;
    if (own->weight > kLead * tallies_[0].weight) std::swap(*own, tallies_[0]);
  }

  // The same, where the old ballots fade only as new weight arrives, and take `memory` of the
  // heaviest ballots to do so. So one good view outlasts many poor ones.
  void add_lasting(std::uint32_t choice, float weight, float confidence, float memory) noexcept {
    if (!(weight > 0)) weight = 1e-20f;
    max_weight_ = std::max(max_weight_, weight);
    add(choice, weight, confidence, 1 - weight / max_weight_ / memory);
  }

  std::uint32_t winner() const noexcept { return tallies_[0].choice; }

  // The weighted mean probability that the ballots give the winner.
  float confidence() const noexcept {
    float total = 0;
    for (const Tally& each : tallies_) total += each.weight;
    return total > 0 ? tallies_[0].sure / total : 0;
  }

  // Whether `choice` has had a part of the vote worth the name.
  bool includes(std::uint32_t choice) const noexcept {
    const auto own = std::ranges::find(tallies_, choice, &Tally::choice);
    return own != tallies_.end() && own->weight > kMinShare * tallies_[0].weight;
  }

 private:
  static constexpr float kLead = 1.25f, kMinShare = 0.02f;

  struct Tally {
    std::uint32_t choice = 0;
    float weight = 0, sure = 0;
  };

  std::array<Tally, 4> tallies_{};  // the winner first
  float max_weight_ = 0;
};

}  // namespace huelex::detection
