// The second stage of a cascade, with iterative box refinement (Gidaris and Komodakis, 2015).
// 1. Each candidate's box and its surroundings are cut from the pyramid, and a larger network gives
//    it a new score and box deltas. Those that score very low are dropped.
// 2. That is done again on the refined boxes.
// 3. NMS leaves one box for each object, and box voting places it.
#include "detection/confirm.hpp"

#include "detection/nms.hpp"
#include "huelex/resize.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr int kPasses = 2;  // each at the box that the one before gave
constexpr float kMinLogit = -4;
constexpr float kNmsIou = 0.45f, kNmsContainment = 0.7f, kVotingIou = 0.5f;
constexpr double kPassNs = 15e3;
constexpr float kMinOversampling = 1.5f;  // pixels of a level for each of the network's

// Cuts the view from the smallest level on which both its sides have `min_side` pixels, so that
// large boxes cost no more than small ones.
Maps score(Runner& runner, const Pyramid& pyramid, Box view, float min_side) {
  const Image *source = &pyramid.base(), &base = pyramid.base();
  const float side = std::min(width(view), height(view));
  for (const Image& level : pyramid.levels()) {
    if (level.width < source->width && side * level.width >= min_side * base.width) source = &level;
  }
  const float x = 1.0f * source->width / base.width, y = 1.0f * source->height / base.height;
  return runner.score(*source, {view.x0 * x, view.y0 * y, view.x1 * x, view.y1 * y});
}

}  // namespace

void Confirmer::reserve(std::size_t width, std::size_t height, std::size_t max_candidates,
                        int threads) {
  while (runners_.size() < static_cast<std::size_t>(max_workers(threads))) {
    runners_.emplace_back(network_);
  }
  for (Runner& runner : runners_) runner.reserve_score(width, height);
  voters_.reserve(max_candidates);
}

void Confirmer::refine(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads) {
  const float min_side = kMinOversampling * network_.input_ports()[0].width;
  parallel_for(candidates.size(), kPassNs, threads, [&](auto begin, auto end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto [window, box, logit, label] = candidates[i];
      const float* outputs = score(runners_[worker], pyramid, grown(box, kContext), min_side).data;
      candidates[i] = decode(box, label, outputs + kOutputsPerLabel * label, whole(pyramid.base()));
    }
  });
  std::erase_if(candidates, [](const Candidate& c) { return c.logit < kMinLogit; });
}

void Confirmer::run(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads) {
  for (int i = 0; i < kPasses; ++i) refine(pyramid, candidates, threads);
  voters_.assign(candidates.begin(), candidates.end());
  non_max_suppression(candidates, kNmsIou, kNmsContainment, candidates.size());
  for (Candidate& winner : candidates) winner.box = voted_box(winner, voters_, kVotingIou);
}

}  // namespace huelex::detection
