// The detector of two stages: a dense search, and a closer look at what it proposes.
#pragma once

#include <span>

#include "detection/confirm.hpp"
#include "detection/search.hpp"
#include "huelex/detector.hpp"

namespace huelex::detection {

class Cascade {
 public:
  struct Model {
    using Finder = Cascade;

    Network search, confirm;  // each gives kOutputsPerLabel values for each label
    float min_size;           // at which a search starts
  };

  explicit Cascade(const Model& model)
      : min_size_(model.min_size), search_(model.search), confirmer_(model.confirm) {}

  // Prepares for `run`, which then allocates nothing.
  void arrange(Rect area, const DetectOptions& options, int threads);

  // One box for each object, best first, in the pixels of the area. It may give some that score
  // under the threshold.
  std::span<const Candidate> run(const Image& frame, float threshold, int threads);

 private:
  float min_size_;
  std::size_t max_candidates_ = 0;
  Pyramid pyramid_;
  Search search_;
  Confirmer confirmer_;
};

}  // namespace huelex::detection
