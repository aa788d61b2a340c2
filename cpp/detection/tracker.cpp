// Tracking by detection, after ByteTrack (Zhang et al., 2022). In each frame:
// 1. Each object moves on by its Kalman filter (motion.cpp).
// 2. Objects and boxes are paired in rounds, each an optimal assignment (assignment.cpp):
//    a. settled objects with good boxes, by IoU;
//    b. those that are left, if seen lately, with weak boxes, by a stricter IoU;
//    c. new objects with any boxes, by IoU;
//    d. all that are left with good boxes, by Mahalanobis distance, as in DeepSORT (Wojke et al.,
//       2017). That finds what was hidden, and what moves by more than its size between frames.
//    Another label or another colour makes a pair less likely, and for a lost object impossible.
// 3. Each paired object takes its box (tracklet.cpp), and each good box that is left starts one.
// 4. An object is reported once it has enough frames, with hysteresis on its score.
#include "huelex/tracker.hpp"

#include <stdexcept>

#include "detection/assignment.hpp"
#include "detection/boxes.hpp"
#include "detection/tracklet.hpp"

namespace huelex {

using namespace detection;

namespace {

constexpr float kWeak = 0.4f, kHysteresis = 0.65f;  // of the threshold
// Seconds since an object was seen: it is reported, then lost, then forgotten.
constexpr double kReportedSeconds = 0.21, kLostSeconds = 0.3, kMemorySeconds = 2;
constexpr float kMissed = 0.85f;  // of its score, for each frame in which an object is missed
constexpr float kShadowed = 0.3f, kShadowedMargin = 0.25f;  // of the smaller box, and the threshold
constexpr int kSettledHits = 3, kMaxNewMisses = 2;

constexpr float kMinIou = 0.25f, kMinWeakIou = 0.45f, kMinOtherLabelIou = 0.5f;
constexpr float kTwinIou = 0.75f;     // of two boxes that give one object two labels
constexpr float kReplacedIou = 0.5f;  // of a predicted box and one that was seen
constexpr float kDoubt = 0.7f;        // what is left of a pair's benefit for each thing against it
constexpr float kClearColor = 0.85f;

// The gate is in standard deviations. It is at least wide enough for a camera's jolt, in sizes.
constexpr float kGate = 3, kMinSpread = 0.2f, kMaxSpread = 1;
// Whatever hides a part of an object seldom cuts both of its sides. What comes out of hiding
// is cut, and so is not much larger than it was.
constexpr float kMaxSideRatio = 1.5f, kMaxCutRatio = 4, kMaxLostGrowth = 2;

bool is_usable(const Detection& d) {
  return area(d.box) > 1e-12f && area(d.box) < 1e24f && std::isfinite(center_x(d.box)) &&
         std::isfinite(center_y(d.box)) && std::isfinite(d.score);
}

bool colors_clash(const Detection& a, const Detection& b) {
  const bool lit =
      a.label.state != kNoState || b.label.state != kNoState;  // A lamp changes its colour.
  return !lit && a.color.term != b.color.term &&
         std::min(a.color.confidence, b.color.confidence) >= kClearColor;
}

bool sizes_agree(Box a, Box b, bool lost) {
  if (lost && std::max(width(b) / width(a), height(b) / height(a)) > kMaxLostGrowth) return false;
  const auto ratio = [](float p, float q) { return std::max(p, q) / std::min(p, q); };
  const float across = ratio(width(a), width(b)), down = ratio(height(a), height(b));
  return std::min(across, down) <= kMaxSideRatio && std::max(across, down) <= kMaxCutRatio;
}

std::array<float, 2> gate_of(const Tracklet& object) {
  const float size = std::sqrt(area(object.track.detection.box));
  auto gate = object.motion.spread();
  for (float& side : gate) side = kGate * std::clamp(side, kMinSpread * size, kMaxSpread * size);
  return gate;
}

const TrackOptions& checked(const TrackOptions& options) {
  if (!(options.threshold >= 0 && options.threshold <= 1)) {
    throw std::invalid_argument("the threshold must be from 0 to 1");
  }
  if (options.capacity > TrackOptions::kMaxCapacity) {
    throw std::invalid_argument("a tracker's capacity must be at most 65,536");
  }
  if (options.min_frames < 1) throw std::invalid_argument("min_frames must be at least 1");
  return options;
}

TrackOptions options_for(const Detector& detector) {
  TrackOptions options;
  options.threshold = detector.threshold();
  const auto& labels = detector.labels();
  const auto sign = std::ranges::find(labels, "sign");
  if (sign != labels.end()) options.lasting_state = sign - labels.begin();
  return options;
}

TrackOptions options_for(float threshold, std::size_t capacity) {
  TrackOptions options;
  options.threshold = threshold, options.capacity = capacity;
  return options;
}

}  // namespace

struct Tracker::State {
  // A detection of this frame.
  struct Entry {
    float x;  // of its centre
    std::uint32_t index;
    bool good, taken;
  };

  explicit State(const TrackOptions& given) : options(checked(given)), pairs(options.capacity) {
    objects.reserve(options.capacity);
    entries.reserve(options.capacity);
    order.reserve(options.capacity);
    reported.reserve(options.capacity);
  }

  double age(const Tracklet& o) const { return *time - o.track.last_seen; }
  bool is_lost(const Tracklet& o) const { return o.misses > 0 && age(o) > kLostSeconds; }

  // The entries whose centres lie within `reach` of a box's, from left to right.
  std::span<Entry> near(Box box, float reach) {
    const auto first = std::ranges::lower_bound(entries, center_x(box) - reach, {}, &Entry::x);
    return {first,
            std::ranges::upper_bound(first, entries.end(), center_x(box) + reach, {}, &Entry::x)};
  }
  // Those that could have an IoU of `least` with it.
  std::span<Entry> overlapping(Box box, float least) { return near(box, width(box) / (2 * least)); }

  // From 0, for what cannot be the same object, to 1.
  float likeness(const Tracklet& o, const Detection& seen, float shared) const {
    const Detection& known = o.track.detection;
    const bool lost = is_lost(o), other = seen.label != known.label;
    const bool clash = colors_clash(known, seen);
    if (other && !o.labels.includes(seen.label) && (lost || shared < kMinOtherLabelIou)) return 0;
    if (clash && (lost || shared < kMinIou)) return 0;
    // One that has been reported comes first, so that its own double does not take its place.
    return (other ? kDoubt : 1) * (clash ? kDoubt : 1) * (lost ? kDoubt : 1) *
           (o.track.id ? 1 : kDoubt * kDoubt);
  }

  // One round. `offer(object, row)` offers its pairs.
  template <class Offer>
  void match(const Offer& offer) {
    pairs.reset(objects.size(), entries.size());
    for (std::uint32_t row = 0; row < objects.size(); ++row) {
      if (!objects[row].track.match) offer(objects[row], row);
    }
    const auto columns = pairs.solve();
    for (std::size_t row = 0; row < objects.size(); ++row) {
      if (columns[row] == Assignment::kNone) continue;
      Entry& entry = entries[columns[row]];
      entry.taken = true;
      objects[row].correct(seen[entry.index], entry.index, *time, options);
    }
  }

  // `least(object, good)` is the IoU that a good or a weak box needs. Over 1, none will do.
  template <class Least>
  void match_by_overlap(const Least& least) {
    match([&](const Tracklet& o, std::uint32_t row) {
      const Box box = o.track.detection.box;
      const float for_good = least(o, true), for_weak = least(o, false);
      if (std::min(for_good, for_weak) > 1) return;
      for (const Entry& entry : overlapping(box, std::min(for_good, for_weak))) {
        if (entry.taken) continue;
        const float shared = iou(box, seen[entry.index].box);
        if (shared < (entry.good ? for_good : for_weak)) continue;
        pairs.offer(row, &entry - entries.data(), shared * likeness(o, seen[entry.index], shared));
      }
    });
  }

  void match_by_distance() {
    match([&](const Tracklet& o, std::uint32_t row) {
      const Box box = o.track.detection.box;
      const auto [across, down] = gate_of(o);
      for (const Entry& entry : near(box, across)) {
        const Detection& d = seen[entry.index];
        if (entry.taken || !entry.good || !sizes_agree(box, d.box, is_lost(o))) continue;
        const float x = (entry.x - center_x(box)) / across;
        const float y = (center_y(d.box) - center_y(box)) / down;
        const float closeness = 1 - std::sqrt(x * x + y * y);
        pairs.offer(row, &entry - entries.data(), closeness * likeness(o, d, iou(box, d.box)));
      }
    });
  }

  void associate() {
    constexpr float kNever = 2;
    const auto settled = [](const Tracklet& o) { return o.hits >= kSettledHits; };
    match_by_overlap([&](auto& o, bool good) { return settled(o) && good ? kMinIou : kNever; });
    match_by_overlap([&](auto& o, bool good) {
      return settled(o) && !good && !is_lost(o) ? kMinWeakIou : kNever;
    });
    match_by_overlap([&](auto& o, bool good) {
      return settled(o) ? kNever : good ? kMinIou : kMinWeakIou;
    });
    match_by_distance();
  }

  // A detector may give one object a box for each of two labels. The second only votes.
  void absorb_twins(Tracklet& o) {
    const Detection& own = seen[*o.track.match];
    for (Entry& entry : overlapping(own.box, kTwinIou)) {
      const Detection& twin = seen[entry.index];
      if (entry.taken || twin.label == own.label || iou(own.box, twin.box) < kTwinIou) continue;
      entry.taken = true;
      o.vote_label(twin);
    }
  }

  void start_objects() {
    for (Tracklet& o : objects) {
      if (o.track.match) absorb_twins(o);
    }
    order.clear();
    for (Entry& entry : entries) {
      if (entry.good && !entry.taken) order.push_back(&entry);
    }
    std::ranges::sort(order, [&](const Entry* a, const Entry* b) {
      return std::tie(seen[b->index].score, a->index) < std::tie(seen[a->index].score, b->index);
    });
    if (objects.size() + order.size() > options.capacity) {
      std::erase_if(objects, [&](const Tracklet& o) { return !o.track.match && is_lost(o); });
    }
    for (Entry* entry : order) {
      if (entry->taken || objects.size() == options.capacity) continue;
      entry->taken = true;
      absorb_twins(objects.emplace_back(seen[entry->index], entry->index, *time, options));
    }
  }

  // Whether a box that was seen lies where a missed object is predicted.
  bool is_replaced(const Detection& missed) {
    return std::ranges::any_of(overlapping(missed.box, kReplacedIou), [&](const Entry& entry) {
      const Detection& d = seen[entry.index];
      return entry.taken && d.label == missed.label && iou(missed.box, d.box) > kReplacedIou;
    });
  }

  // The score at which an object that was seen appears. A box that lies partly on a better one is
  // often the same object again, and needs more.
  float threshold_for(const Detection& own) {
    const bool shadowed = std::ranges::any_of(near(own.box, 2 * width(own.box)), [&](auto& entry) {
      const Detection& d = seen[entry.index];
      return d.label == own.label && d.score > own.score &&
             area(intersection(own.box, d.box)) > kShadowed * std::min(area(own.box), area(d.box));
    });
    const float least = options.threshold;
    return least + (shadowed ? kShadowedMargin * std::min(least, 1 - least) : 0);
  }

  // Whether an object that was missed is still reported. The weaker it was, the sooner it goes.
  bool is_bridged(const Tracklet& o) {
    const Detection& steady = o.track.detection;
    return o.hits >= kSettledHits && age(o) <= kReportedSeconds &&
           steady.score * std::pow(kMissed, o.misses + 1.0f) >= kHysteresis * options.threshold &&
           !is_replaced(steady);
  }

  void report(bool first_frame) {
    reported.clear();
    newcomers = false;
    for (Tracklet& o : objects) {
      const Detection& steady = o.track.detection;
      if (o.track.match) {
        const bool known = first_frame || o.track.id || o.hits >= options.min_frames;
        const float least = first_frame ? options.threshold : threshold_for(seen[*o.track.match]);
        o.believed = known && steady.score >= (o.believed ? kHysteresis : 1) * least;
        newcomers |= !known && steady.score >= least;
      } else if (!is_bridged(o)) {
        continue;
      }
      const Box box = bounds ? intersection(steady.box, *bounds) : steady.box;
      if (!o.believed || !(area(box) > 0)) continue;
      if (!o.track.id) o.track.id = ++last_id;
      reported.push_back(o.track);
      reported.back().detection.box = box;
    }
  }

  bool is_gone(const Tracklet& o) const {
    if (o.hits < kSettledHits && o.misses >= kMaxNewMisses) return true;
    const float x = center_x(o.track.detection.box), y = center_y(o.track.detection.box);
    const bool outside =
        bounds && (x < bounds->x0 || x > bounds->x1 || y < bounds->y0 || y > bounds->y1);
    return age(o) > kMemorySeconds || (outside && is_lost(o));
  }

  bool starts_video(double now, std::optional<Box> frame) const {
    if (!time || now < *time || now > *time + kMemorySeconds || (now == 0 && *time == 0))
      return true;
    return frame && bounds &&
           (width(*frame) != width(*bounds) || height(*frame) != height(*bounds));
  }

  TrackOptions options;
  Assignment pairs;
  std::vector<Tracklet> objects;  // oldest first
  std::span<const Detection> seen;
  std::vector<Entry> entries;  // from left to right
  std::vector<Entry*> order;
  std::vector<Track> reported;
  std::optional<double> time;
  std::optional<Box> bounds;
  std::uint64_t last_id = 0;
  bool newcomers = false;
};

Tracker::Tracker(const TrackOptions& options) : state_(std::make_unique<State>(options)) {}
Tracker::Tracker(float threshold, std::size_t capacity)
    : Tracker(options_for(threshold, capacity)) {}
Tracker::Tracker(const Detector& detector) : Tracker(options_for(detector)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

float Tracker::detection_threshold() const noexcept { return kWeak * state_->options.threshold; }

float Tracker::describe_threshold() const noexcept {
  return kHysteresis * state_->options.threshold;
}

bool Tracker::has_newcomers() const noexcept { return state_->newcomers; }

std::span<const Track> Tracker::update(std::span<const Detection> detections, double time,
                                       std::optional<Box> bounds) {
  if (!std::isfinite(time)) throw std::invalid_argument("a frame's time must be finite");
  State& s = *state_;
  const bool first_frame = s.starts_video(time, bounds);
  if (first_frame) s.objects.clear();
  for (Tracklet& o : s.objects) o.predict(*s.time, time);
  s.time = time, s.bounds = bounds, s.seen = detections;
  std::erase_if(s.objects, [&](const Tracklet& o) { return s.is_gone(o); });

  s.entries.clear();
  for (std::uint32_t i = 0; i < detections.size() && s.entries.size() < s.options.capacity; ++i) {
    const Detection& d = detections[i];
    if (!is_usable(d) || d.score < detection_threshold()) continue;
    s.entries.push_back({center_x(d.box), i, d.score >= s.options.threshold, false});
  }
  std::ranges::sort(s.entries, {}, [](const State::Entry& e) { return std::pair(e.x, e.index); });

  s.associate();
  s.start_objects();
  s.report(first_frame);
  return s.reported;
}

}  // namespace huelex
