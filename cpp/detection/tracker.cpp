// Tracking by detection with IoU association, after the IoU tracker (Bochinski et al., 2017) and
// SORT (Bewley et al., 2016), with an alpha-beta filter in place of SORT's Kalman filter.
// 1. Each track is moved on by its velocity.
// 2. In order of score, each detection takes the free track of its label with the highest IoU, or
//    else starts a new one.
// 3. A matched track's box, velocity and score are updated as running means. Its colour is a
//    ColorVote over all its frames.
// 4. A track is reported once it has enough hits, with hysteresis on its score.
#include "huelex/tracker.hpp"

#include <stdexcept>

#include "detection/boxes.hpp"

namespace huelex {

using namespace detection;

namespace {

constexpr float kMinIou = 0.25f, kDuplicateIou = 0.5f;
constexpr int kMinHits = 3;
constexpr float kHysteresis = 0.65f;                                       // of the threshold
constexpr double kMaxReportedAge = 0.21, kMaxAge = 0.5, kMaxTimeStep = 1;  // seconds

// The part of each new frame in the running means.
constexpr float kBoxGain = 0.3f, kVelocityGain = 0.2f, kScoreGain = 0.3f;

}  // namespace

Tracker::Tracker(float threshold, std::size_t capacity)
    : threshold_(threshold), capacity_(capacity) {
  if (!(threshold >= 0 && threshold <= 1)) {
    throw std::invalid_argument("the threshold must be from 0 to 1");
  }
  objects_.reserve(capacity);
  reported_.reserve(capacity);
}

void Tracker::correct(Object& object, const Detection& detection, double time) const {
  Detection& smoothed = object.track.detection;
  const Box box = detection.box;
  ++object.hits;
  if (const float elapsed = time - object.last_seen; elapsed > 1e-4f) {
    const float gain = std::max(kVelocityGain, 1.0f / object.hits) / elapsed;
    object.velocity_x += gain * (center_x(box) - center_x(object.seen));
    object.velocity_y += gain * (center_y(box) - center_y(object.seen));
  }
  // Small differences are noise and are smoothed; large ones are movement and are followed.
  const float innovation = 1 - iou(smoothed.box, box);
  const float gain = std::max(kBoxGain + innovation * innovation, 1.0f / object.hits);
  smoothed.box = interpolate(smoothed.box, box, std::min(gain, 1.0f));
  smoothed.score += kScoreGain * (detection.score - smoothed.score);
  object.vote.add(detection.color, box);
  smoothed.color = object.vote.result();
  object.seen = box, object.last_seen = time, object.matched = true;
}

std::span<const Track> Tracker::update(std::span<const Detection> detections, double time,
                                       Box bounds) {
  if (!std::isfinite(time)) throw std::invalid_argument("a frame's time must be finite");
  const bool restart = !time_ || time < *time_ || time > *time_ + kMaxTimeStep ||
                       (time == 0 && *time_ == 0) || width(bounds) != width(bounds_) ||
                       height(bounds) != height(bounds_);
  const float step = restart ? 0 : time - *time_;
  time_ = time, bounds_ = bounds;
  std::erase_if(objects_, [&](const Object& o) {
    return restart || (!o.matched && time - o.last_seen > kMaxAge);
  });
  for (Object& o : objects_) {
    for (Box* box : {&o.seen, &o.track.detection.box}) {
      *box = shifted(*box, o.velocity_x * step, o.velocity_y * step);
    }
    o.matched = false;
  }

  for (const Detection& detection : detections) {
    Object* nearest = nullptr;
    float best = kMinIou;
    for (Object& o : objects_) {
      if (o.matched || o.track.detection.label != detection.label) continue;
      const float shared = iou(o.track.detection.box, detection.box);
      // An object that is being reported comes first, so that a newcomer does not take its place.
      const float affinity = shared + (o.reported && shared > kDuplicateIou);
      if (affinity > best) best = affinity, nearest = &o;
    }
    if (nearest) {
      correct(*nearest, detection, time);
    } else if (detection.score >= threshold_ && objects_.size() < capacity_) {
      objects_.push_back({{detection, 0}, detection.box, 0, 0, time, 1, true, false, {}});
      objects_.back().vote.add(detection.color, detection.box);
    }
  }

  reported_.clear();
  for (Object& o : objects_) {
    float& score = o.track.detection.score;
    if (!o.matched) score *= 1 - kScoreGain / 2;
    const bool confirmed = restart || o.hits >= kMinHits;
    o.reported = score >= (o.reported ? kHysteresis : 1) * threshold_ &&
                 (o.reported || (confirmed && o.matched));
    if (o.reported && !o.track.id) o.track.id = ++last_id_;
    const auto replaces = [&](const Object& other) {
      const Detection &a = o.track.detection, &b = other.track.detection;
      return other.matched && other.reported && a.label == b.label &&
             iou(a.box, b.box) > kDuplicateIou;
    };
    if (!o.matched && std::any_of(objects_.begin(), objects_.end(), replaces)) o.reported = false;
    // An object that has hardly been seen is not trusted through a gap.
    const bool recent = o.hits >= kMinHits && time - o.last_seen <= kMaxReportedAge;
    Track track = o.track;
    track.detection.box = intersection(track.detection.box, bounds);
    if (o.reported && (o.matched || recent) && area(track.detection.box) > 0)
      reported_.push_back(track);
  }
  return reported_;
}

}  // namespace huelex
