// What a tracker knows of one object.
#pragma once

#include "detection/motion.hpp"
#include "detection/vote.hpp"
#include "huelex/tracker.hpp"

namespace huelex::detection {

struct Tracklet {
  // An object first seen as detection number `index`.
  Tracklet(const Detection& first, std::size_t index, double time, const TrackOptions& options);

  // Moves on to the time of the next frame, in which it is not matched yet.
  void predict(double from, double to) noexcept;
  // Takes this frame's detection of it.
  void correct(const Detection& seen, std::size_t index, double time,
               const TrackOptions& options) noexcept;
  // Counts a box's label and nothing else.
  void vote_label(const Detection& seen) noexcept;

  Track track;  // its id is 0 until it is first reported
  Motion motion;
  int hits = 1, misses = 0;  // frames in all, and in a row before this one
  bool believed = false;     // its score has reached the threshold, and not fallen away
  Vote labels, states;
  ColorVote colors;

 private:
  void vote(const Detection& seen, double elapsed, const TrackOptions& options) noexcept;

  // What `motion` was at two earlier moments, moved on to now. The first is the older.
  std::array<Motion, 2> earlier_;
  double noted_;  // the time of the second
};

}  // namespace huelex::detection
