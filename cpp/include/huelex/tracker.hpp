// Keeping detections steady from frame to frame.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "huelex/detector.hpp"

namespace huelex {

struct Track {
  Detection detection;  // smoothed over the frames so far
  std::uint64_t id;     // counts from 1, and stays with the object
};

// Follows objects by the IoU of their boxes. An object is reported from its third frame, or at
// once in the first frame, and for a moment after it was last seen. Only the constructor allocates.
class Tracker {
 public:
  // Objects appear at a smoothed score of `threshold`, and stay until it is a third lower.
  explicit Tracker(float threshold = 0.5f, std::size_t capacity = 256);

  // Detect with this threshold, so that a weak frame does not lose an object.
  float detection_threshold() const noexcept { return 0.4f * threshold_; }

  // Takes one frame's detections, best first. `time` is in seconds. Boxes are clipped to `bounds`,
  // the frame. A new video starts at a step back in time, one of over a second, a second frame at
  // time 0, or other bounds. The result lives until the next call.
  std::span<const Track> update(std::span<const Detection> detections, double time, Box bounds);

 private:
  struct Object {
    Track track;
    Box seen;  // the latest detection, moved on by the velocity
    float velocity_x, velocity_y;
    double last_seen;
    int hits;
    bool matched, reported;
    ColorVote vote;
  };

  void correct(Object& object, const Detection& detection, double time) const;

  float threshold_;
  std::size_t capacity_;
  std::vector<Object> objects_;
  std::vector<Track> reported_;
  std::optional<double> time_;
  Box bounds_{};
  std::uint64_t last_id_ = 0;
};

}  // namespace huelex
