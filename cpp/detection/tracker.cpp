#include "huelex/tracker.hpp"

#include <stdexcept>

#include "detection/boxes.hpp"

namespace huelex {

using namespace detection;

namespace {

constexpr float kLeastOverlap = 0.25f, kSameObject = 0.5f;
constexpr int kSightingsToShow = 3;
constexpr float kStayingShare = 0.65f;                                      // of the threshold
constexpr double kShownUnseen = 0.21, kKeptUnseen = 0.5, kLongestStep = 1;  // seconds

// The part of each new frame in the running means.
constexpr float kBoxGain = 0.3f, kSpeedGain = 0.2f, kScoreGain = 0.3f, kVoteGain = 0.06f;
// A colour term takes over when it has this many times the votes of the current one.
constexpr float kLead = 1.5f;

void vote(std::span<float> votes, Region seen, int sightings, Region& color) {
  if (seen.term == kUnlabeled) return;
  const float gain = std::max(kVoteGain, 1.0f / sightings);
  for (float& v : votes) v = v > 1e-6f ? v * (1 - gain) : 0;
  votes[seen.term] += gain * seen.confidence;
  if (color.term == kUnlabeled || votes[seen.term] > kLead * votes[color.term]) {
    color.term = seen.term;
  }
  color.confidence = votes[color.term];
  color.runner_up = seen.term == color.term ? seen.runner_up : seen.term;
}

}  // namespace

Tracker::Tracker(float threshold, std::size_t capacity)
    : threshold_(threshold), capacity_(capacity) {
  if (!(threshold >= 0 && threshold <= 1)) {
    throw std::invalid_argument("the threshold must be from 0 to 1");
  }
  objects_.reserve(capacity);
  shown_.reserve(capacity);
}

void Tracker::follow(Object& object, const Detection& detection, double time) const {
  Detection& steady = object.track.detection;
  const Box box = detection.box;
  ++object.sightings;
  if (const float elapsed = time - object.last_seen; elapsed > 1e-4f) {
    const float gain = std::max(kSpeedGain, 1.0f / object.sightings) / elapsed;
    object.speed_x += gain * (center_x(box) - center_x(object.seen));
    object.speed_y += gain * (center_y(box) - center_y(object.seen));
  }
  // Small differences are noise and are smoothed; large ones are movement and are followed.
  const float surprise = 1 - overlap(steady.box, box);
  const float gain = std::max(kBoxGain + surprise * surprise, 1.0f / object.sightings);
  steady.box = between(steady.box, box, std::min(gain, 1.0f));
  steady.score += kScoreGain * (detection.score - steady.score);
  vote(object.votes, detection.color, object.sightings, steady.color);
  object.seen = box, object.last_seen = time, object.matched = true;
}

std::span<const Track> Tracker::update(std::span<const Detection> detections, double time,
                                       Box bounds) {
  if (!std::isfinite(time)) throw std::invalid_argument("a frame's time must be finite");
  const bool afresh = !time_ || time < *time_ || time > *time_ + kLongestStep;
  const float step = afresh ? 0 : time - *time_;
  time_ = time;
  std::erase_if(objects_, [&](const Object& o) {
    return afresh || (!o.matched && time - o.last_seen > kKeptUnseen);
  });
  for (Object& o : objects_) {
    for (Box* box : {&o.seen, &o.track.detection.box}) {
      *box = shifted(*box, o.speed_x * step, o.speed_y * step);
    }
    o.matched = false;
  }

  for (const Detection& detection : detections) {
    Object* nearest = nullptr;
    float most = kLeastOverlap;
    for (Object& o : objects_) {
      if (o.matched || o.track.detection.label != detection.label) continue;
      const float shared = overlap(o.track.detection.box, detection.box);
      // An object that is on show comes first, so that a newcomer does not take its place.
      const float claim = shared + (o.shown && shared > kSameObject);
      if (claim > most) most = claim, nearest = &o;
    }
    if (nearest) {
      follow(*nearest, detection, time);
    } else if (detection.score >= threshold_ && objects_.size() < capacity_) {
      objects_.push_back({{detection, 0}, detection.box, 0, 0, time, 1, true, false, {}});
      objects_.back().votes[detection.color.term] = detection.color.confidence;
    }
  }

  shown_.clear();
  for (Object& o : objects_) {
    float& score = o.track.detection.score;
    if (!o.matched) score *= 1 - kScoreGain / 2;
    const bool proven = afresh || o.sightings >= kSightingsToShow;
    o.shown =
        score >= (o.shown ? kStayingShare : 1) * threshold_ && (o.shown || (proven && o.matched));
    if (o.shown && !o.track.id) o.track.id = ++last_id_;
    const auto replaces = [&](const Object& other) {
      const Detection &a = o.track.detection, &b = other.track.detection;
      return other.matched && other.shown && a.label == b.label &&
             overlap(a.box, b.box) > kSameObject;
    };
    if (!o.matched && std::any_of(objects_.begin(), objects_.end(), replaces)) o.shown = false;
    // An object that has hardly been seen is not trusted through a gap.
    const bool recent = o.sightings >= kSightingsToShow && time - o.last_seen <= kShownUnseen;
    Track track = o.track;
    track.detection.box = intersection(track.detection.box, bounds);
    if (o.shown && (o.matched || recent) && area(track.detection.box) > 0) shown_.push_back(track);
  }
  return shown_;
}

}  // namespace huelex
