// The detector of one network, which gives a box and its scores for each cell of the picture.
#pragma once

#include <span>
#include <vector>

#include "detection/boxes.hpp"
#include "detection/scaler.hpp"
#include "huelex/detector.hpp"

namespace huelex::detection {

class SingleShot {
 public:
  // The sides of a pass's picture are multiples of kSideStep, from kMinSide up.
  static constexpr std::size_t kSideStep = 4, kMinSide = 16;

  // Sizes are in the pixels that the network sees.
  struct Model {
    using Finder = SingleShot;

    Network network;
    std::vector<float> strides;         // of each output
    std::vector<std::uint32_t> groups;  // of each label; those of one group exclude each other
    float area;                         // to which a frame is resized
    float max_enlargement;              // of a frame that is smaller
    float shrink;                       // from one pass to the next
    float min_size;                     // of the objects that the network finds
    float coarse_min_size;              // of the boxes from any pass but the first
    float fine_max_size;                // of the boxes from any pass but the last
    float nms_iou, voting_iou, overlap_penalty;
  };

  // By how much a frame of so many pixels is resized, unless the options ask for another size.
  static double working_scale(double pixels, double area, double max_enlargement) noexcept;

  // `model` must outlive it.
  explicit SingleShot(const Model& model) : model_(&model) {}

  // As for Cascade.
  void arrange(Rect area, const DetectOptions& options, int threads);
  std::span<const Candidate> run(const Image& frame, float threshold, int threads);

 private:
  // One run of the network. The first reads the frame, and each later one the picture before it.
  struct Pass {
    explicit Pass(const Network& network) : runner(network) {}

    Runner runner;
    Scaler scaler;
    Feed feed;
    float scale_x = 1, scale_y = 1;    // pixels of the area for each of its own
    float min_size = 0, max_size = 0;  // of its boxes, in its own pixels
  };

  float first_scale(const DetectOptions& options) const;
  void collect(const Pass& pass, const Maps& maps, float stride, float min_logit);

  const Model* model_;
  Rect area_{};
  std::size_t max_kept_ = 0, used_ = 0;  // the passes in use come first
  std::vector<Pass> passes_;
  std::vector<Candidate> voters_, found_;
};

}  // namespace huelex::detection
