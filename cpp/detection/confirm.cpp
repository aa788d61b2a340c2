#include "detection/confirm.hpp"

#include "huelex/resize.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr int kLooks = 2;  // each at the box that the one before gave
constexpr float kHopelessLogit = -4;
constexpr float kMostOverlap = 0.45f, kMostInside = 0.7f, kVotingOverlap = 0.5f;
constexpr double kLookNs = 15e3;

// The mean of the boxes that agree with the winner's, weighted by their scores.
Box voted_box(const Candidate& winner, const std::vector<Candidate>& voters) {
  Box mean = winner.box;
  float total = 0;
  for (const Candidate& voter : voters) {
    if (voter.label != winner.label || overlap(voter.box, winner.box) < kVotingOverlap) continue;
    const float weight = sigmoid(voter.logit);
    total += weight;
    mean = between(mean, voter.box, weight / total);
  }
  return mean;
}

}  // namespace

void Confirmer::reserve(std::size_t width, std::size_t height, std::size_t most, int threads) {
  while (runners_.size() < static_cast<std::size_t>(max_workers(threads))) {
    runners_.emplace_back(network_);
  }
  for (Runner& runner : runners_) runner.reserve_score(width, height);
  voters_.reserve(most);
}

void Confirmer::look(const Image& picture, std::vector<Candidate>& candidates, int threads) {
  parallel_for(candidates.size(), kLookNs, threads, [&](auto begin, auto end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto [window, box, logit, label] = candidates[i];
      const Box view =
          around(center_x(box), center_y(box), kContext * width(box), kContext * height(box));
      const float* outputs = runners_[worker].score(picture, view).data;
      candidates[i] = answer(box, label, outputs + kOutputsPerLabel * label, whole(picture));
    }
  });
  std::erase_if(candidates, [](const Candidate& c) { return c.logit < kHopelessLogit; });
}

void Confirmer::run(const Image& picture, std::vector<Candidate>& candidates, int threads) {
  for (int i = 0; i < kLooks; ++i) look(picture, candidates, threads);
  voters_.assign(candidates.begin(), candidates.end());
  suppress(candidates, kMostOverlap, kMostInside, candidates.size());
  for (Candidate& winner : candidates) winner.box = voted_box(winner, voters_);
}

}  // namespace huelex::detection
