#include "detection/confirm.hpp"

#include "huelex/resize.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr int kLooks = 2;  // each at the box that the one before gave
constexpr float kHopelessLogit = -4;
constexpr float kMostOverlap = 0.45f, kMostInside = 0.7f, kVotingOverlap = 0.5f;
constexpr double kLookNs = 15e3;
constexpr float kLeastDetail = 1.5f;  // pixels of a level for each of the network's

// Cuts the view from the smallest level on which both its sides have `least_side` pixels, so that
// large boxes cost no more than small ones.
Maps score(Runner& runner, const Pyramid& pyramid, Box view, float least_side) {
  const Image *source = &pyramid.base(), &base = pyramid.base();
  const float side = std::min(width(view), height(view));
  for (const Image& level : pyramid.levels()) {
    if (level.width < source->width && side * level.width >= least_side * base.width)
      source = &level;
  }
  const float x = 1.0f * source->width / base.width, y = 1.0f * source->height / base.height;
  return runner.score(*source, {view.x0 * x, view.y0 * y, view.x1 * x, view.y1 * y});
}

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

void Confirmer::look(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads) {
  const float least_side = kLeastDetail * network_.input().size;
  parallel_for(candidates.size(), kLookNs, threads, [&](auto begin, auto end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto [window, box, logit, label] = candidates[i];
      const Box view =
          around(center_x(box), center_y(box), kContext * width(box), kContext * height(box));
      const float* outputs = score(runners_[worker], pyramid, view, least_side).data;
      candidates[i] = answer(box, label, outputs + kOutputsPerLabel * label, whole(pyramid.base()));
    }
  });
  std::erase_if(candidates, [](const Candidate& c) { return c.logit < kHopelessLogit; });
}

void Confirmer::run(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads) {
  for (int i = 0; i < kLooks; ++i) look(pyramid, candidates, threads);
  voters_.assign(candidates.begin(), candidates.end());
  suppress(candidates, kMostOverlap, kMostInside, candidates.size());
  for (Candidate& winner : candidates) winner.box = voted_box(winner, voters_);
}

}  // namespace huelex::detection
