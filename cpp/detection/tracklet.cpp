// Steadying what is said of one object. Its box is a Kalman filter's, its score a running mean, and
// the rest are votes:
// - The label, the colour and a lasting state are votes over all its frames, in which large and
//   clear views count most.
// - Any other state is a vote over the last moment, so a light that turns red is red by the third
//   frame, and one misread frame changes nothing.
// A good box with no state votes for none, but lightly. So a street name that was once taken for
// a speed limit loses that meaning, and a sign that is read only now and then keeps its own.
//
// A box shrinks as its object goes behind something, and its centre then seems to slow or turn. So
// an object that vanishes after shrinking is followed by the filter as it was before that.
#include "detection/tracklet.hpp"

#include "detection/boxes.hpp"

namespace huelex::detection {
namespace {

constexpr float kScoreGain = 0.3f;
constexpr double kWeakNoise = 1.5;  // of a weak box's corners, beside a good one's
constexpr float kMemory = 40;       // of the best views
constexpr float kNoStateWeight = 0.3f;
// A changing state's old votes fade in this time, but so that a change takes two or three frames.
constexpr double kStateSeconds = 0.13, kMinStateKept = 0.5, kMaxStateKept = 0.7;
constexpr double kEarlierSeconds = 0.4, kVanishedSeconds = 0.1;
constexpr float kShrunk = 0.8f;  // of its area
constexpr float kMinColorConfidence = 0.01f;

}  // namespace

Tracklet::Tracklet(const Detection& first, std::size_t index, double time,
                   const TrackOptions& options)
    : track{first, 0, index, time, time},
      motion(first.box),
      earlier_{motion, motion},
      noted_(time) {
  vote(first, 0, options);
}

void Tracklet::predict(double from, double to) noexcept {
  misses = track.match ? 0 : std::min(misses + 1, 1 << 20);
  track.match.reset();
  for (Motion* each : {&motion, &earlier_[0], &earlier_[1]}) each->predict(to - from);
  const bool vanished = misses > 0 && to - track.last_seen > kVanishedSeconds;
  const bool known = track.last_seen - track.first_seen > 2 * kEarlierSeconds;
  if (vanished && known && area(motion.box()) < kShrunk * area(earlier_[0].box())) {
    motion = earlier_[0];
  }
  track.detection.box = motion.box();
}

void Tracklet::correct(const Detection& seen, std::size_t index, double time,
                       const TrackOptions& options) noexcept {
  hits = std::min(hits + 1, 1 << 20);
  motion.correct(seen.box, seen.score >= options.threshold ? 1 : kWeakNoise);
  if (time - noted_ >= kEarlierSeconds) earlier_ = {earlier_[1], motion}, noted_ = time;
  Detection& steady = track.detection;
  steady.box = motion.box();
  steady.score += std::max(kScoreGain, 1.0f / hits) * (seen.score - steady.score);
  vote(seen, time - track.last_seen, options);
  track.match = index, track.last_seen = time;
}

void Tracklet::vote_label(const Detection& seen) noexcept {
  labels.add_lasting(seen.label, seen.score * std::sqrt(area(seen.box)), 1, kMemory);
  Detection& steady = track.detection;
  if (steady.label == labels.winner()) return;
  steady.label = labels.winner(), states = {};  // States belong to a label.
}

void Tracklet::vote(const Detection& seen, double elapsed, const TrackOptions& options) noexcept {
  Detection& steady = track.detection;
  vote_label(seen);
  // Another detector may give colours and states without confidences.
  Region color = seen.color;
  color.confidence = std::max(color.confidence, kMinColorConfidence);
  colors.add(color, seen.box);
  if (colors.result().term != kUnlabeled) steady.color = colors.result();

  const bool read = seen.label.state != kNoState;
  if (seen.label != steady.label || (!read && seen.score < options.threshold)) return;
  const float weight = !read                             ? kNoStateWeight
                       : seen.label.state_confidence > 0 ? seen.label.state_confidence
                                                         : 1;
  if (seen.label.index == options.lasting_state) {
    states.add_lasting(seen.label.state, weight * area(seen.box), seen.label.state_confidence,
                       kMemory);
  } else {
    const double kept =
        std::clamp(std::exp(-elapsed / kStateSeconds), kMinStateKept, kMaxStateKept);
    states.add(seen.label.state, weight, seen.label.state_confidence, kept);
  }
  steady.label.state = static_cast<decltype(steady.label.state)>(states.winner());
  steady.label.state_confidence = states.confidence();
}

}  // namespace huelex::detection
