// Following objects from frame to frame, in the boxes of our detector or any other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "huelex/detector.hpp"

namespace huelex {

struct Track {
  Detection detection;  // steadied over the frames so far
  std::uint64_t id;     // counts from 1, and stays with the object
  // Its place among this frame's detections. None if it was missed, and its box is predicted.
  std::optional<std::size_t> match;
  double first_seen, last_seen;  // in seconds
};

struct TrackOptions {
  static constexpr std::size_t kMaxCapacity = 1 << 16;

  // Objects appear at a smoothed score of `threshold`, and stay until it is a third lower.
  float threshold = 0.5f;
  std::size_t capacity = 256;  // the most objects, hidden ones included, and the most boxes a frame
  int min_frames = 3;          // in which an object is seen before it is reported
  // The label whose state never changes, such as a sign's meaning. Others follow the last frames.
  std::optional<std::uint32_t> lasting_state;
};

// A tracker in the manner of ByteTrack. An object is reported from its third frame, or at once in
// the first frame, and for a moment after it was last seen. It keeps its id if it comes back within
// two seconds. Only the constructors allocate. One thread at a time may call it.
class Tracker {
 public:
  // These throw std::invalid_argument for unusable options.
  explicit Tracker(const TrackOptions& options);
  explicit Tracker(float threshold = 0.5f, std::size_t capacity = 256);
  // With the detector's own threshold, and a vote on the meaning of each "sign".
  explicit Tracker(const Detector& detector);
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  // Detect with this threshold: weak boxes start no object, but carry one through a poor frame.
  float detection_threshold() const noexcept;
  // A box under this score needs no colour and no state.
  float describe_threshold() const noexcept;

  // Takes one frame's detections, in any order; those past the capacity and those with no area are
  // passed over. `time` is in seconds. Boxes are clipped to `bounds`, the frame, if it is given.
  // A new video starts at a step back in time, one of over two seconds, a second frame at time 0,
  // or other bounds. The result has the oldest object first, and lives until the next call.
  std::span<const Track> update(std::span<const Detection> detections, double time,
                                std::optional<Box> bounds = std::nullopt);

  // Whether the last frame showed an object that needs more frames before it is reported. A caller
  // that skips frames should then skip fewer.
  bool has_newcomers() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace huelex
