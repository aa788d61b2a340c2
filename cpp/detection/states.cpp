#include "detection/states.hpp"

#include "detection/boxes.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {

void StateReader::reserve(std::size_t width, std::size_t height, std::size_t max_detections,
                          int threads) {
  while (runners_.size() < max_workers(threads) * classifiers_.size()) {
    runners_.emplace_back(classifiers_[runners_.size() % classifiers_.size()].network);
  }
  for (Runner& runner : runners_) runner.reserve_score(width, height);
  jobs_.reserve(max_detections);
}

void StateReader::read(const Image& frame, std::span<Detection> detections, int threads) {
  constexpr double kCropNs = 40e3;
  // One classifier's boxes follow each other, while its weights are in the cache.
  jobs_.clear();
  for (std::size_t i = 0; i < classifiers_.size(); ++i) {
    for (Detection& d : detections) {
      if (d.label == classifiers_[i].label && height(d.box) >= classifiers_[i].min_height) {
        jobs_.push_back({&d, i});
      }
    }
  }
  parallel_for(jobs_.size(), kCropNs, threads, [&](std::size_t begin, std::size_t end, int worker) {
    for (const auto& [d, index] : std::span(jobs_).subspan(begin, end - begin)) {
      const StateClassifier& classifier = classifiers_[index];
      Runner& runner = runners_[worker * classifiers_.size() + index];
      const Maps maps = runner.score(frame, grown(d->box, classifier.context));
      const float* const best = std::max_element(maps.data, maps.data + maps.channels);
      const float probability = std::min(std::exp(*best), 1.0f);
      if (probability >= classifier.min_probability) {
        d->label.state = classifier.first_state + (best - maps.data);
        d->label.state_confidence = probability;
      }
    }
  });
}

}  // namespace huelex::detection
