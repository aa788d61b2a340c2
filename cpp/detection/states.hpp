// What a classifier reads in a detection's box, such as a light's state or a sign's meaning.
#pragma once

#include <span>
#include <vector>

#include "huelex/detector.hpp"

namespace huelex::detection {

struct StateClassifier {
  Network network;            // gives a crop the log-probability of each state
  std::uint32_t label;        // of the boxes that it reads
  std::uint16_t first_state;  // in Detector::states()
  float context;              // the crop is this many times as wide and as high as the box
  float min_height;           // of a box that can be read, in the frame's pixels
  float min_probability;      // of a state that is given
};

class StateReader {
 public:
  // The classifiers must outlive it.
  explicit StateReader(std::span<const StateClassifier> classifiers) : classifiers_(classifiers) {}

  // After this, `read` allocates nothing for that many detections in a frame of that size.
  void reserve(std::size_t width, std::size_t height, std::size_t max_detections, int threads);

  // Sets the state of each detection that has one. Boxes are cut from the frame at its full size.
  void read(const Image& frame, std::span<Detection> detections, int threads);

 private:
  struct Job {
    Detection* detection;
    std::size_t classifier;
  };

  std::span<const StateClassifier> classifiers_;
  std::vector<Runner> runners_;  // [worker][classifier]
  std::vector<Job> jobs_;
};

}  // namespace huelex::detection
