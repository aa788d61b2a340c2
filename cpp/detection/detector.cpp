// A two-stage cascade of convolutional networks, after Li et al. (2015), "A Convolutional Neural
// Network Cascade for Face Detection".
// 1. The frame becomes an image pyramid (pyramid.cpp).
// 2. A small network scores every window of it and proposes candidates (search.cpp).
// 3. A larger one rescores and refines those, and NMS leaves one for each object (confirm.cpp).
// 4. `describe` names the colour of each box.
#include "huelex/detector.hpp"

#include <stdexcept>

#include "detection/confirm.hpp"
#include "detection/search.hpp"

namespace huelex {

using namespace detection;

namespace {

constexpr float kMinSearchLogit = -3;
constexpr std::size_t kMaxSide = 1 << 16;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void check(const DetectOptions& options) {
  require(options.threshold >= 0 && options.threshold <= 1, "the threshold must be from 0 to 1");
  require(options.candidates >= 1 && options.candidates <= DetectOptions::kMaxCandidates,
          "the number of candidates must be from 1 to 4096");
  const float min_size = options.min_size.value_or(DetectOptions::kMinSize);
  require(min_size >= DetectOptions::kMinSize && std::isfinite(min_size),
          "min_size must be finite and at least 8 pixels");
  require(options.max_size.value_or(min_size) >= min_size,
          "max_size must be at least 8 pixels, and not below min_size");
}

Rect rect_of(std::size_t width, std::size_t height, const std::optional<Box>& region) {
  require(std::max(width, height) <= kMaxSide, "a frame may be at most 65,536 pixels a side");
  if (!region) return {0, 0, width, height};
  require(region->x0 < region->x1 && region->y0 < region->y1,
          "the region needs corners with x0 < x1 and y0 < y1");
  const Box b = intersection(*region, {0, 0, 1.0f * width, 1.0f * height});
  require(area(b) > 0, "the region lies outside the frame");
  const std::size_t x = b.x0, y = b.y0, right = std::ceil(b.x1), bottom = std::ceil(b.y1);
  return {x, y, right - x, bottom - y};
}

const Archive::Texts& labels_of(const Archive& archive) {
  require(archive.entries.contains("detector"), "the model file holds no detector");
  return archive.get<Archive::Texts>("detector");
}

}  // namespace

Detector::Detector(const Archive& archive)
    : labels_(labels_of(archive)),
      search_(archive.get<Network>("search")),
      confirm_(archive.get<Network>("confirm")) {
  const auto& size = archive.get<Archive::Numbers>("min_size");
  require(size.size() == 1 && size[0] >= DetectOptions::kMinSize && size[0] <= kMaxSide,
          "the detector's min_size must be from 8 to 65,536 pixels");
  min_size_ = size[0];
  for (const Network* network : {&search_, &confirm_}) {
    const std::size_t outputs = kOutputsPerLabel * labels_.size();
    require(network->outputs() == outputs && network->output_ports()[0].channels == outputs &&
                network->input_ports().size() == 1 && network->graph().inputs[0].op == "image",
            "the detector's networks must give five values for each label");
  }
  Search{search_};
}

struct Scanner::State {
  explicit State(const Detector& detector)
      : min_size(detector.min_size()), search(detector.search()), confirmer(detector.confirm()) {}

  Rect prepare(std::size_t width, std::size_t height, const DetectOptions& options, int threads) {
    check(options);
    const Rect area = rect_of(width, height, options.region);
    const float max_size = options.max_size.value_or(INFINITY);
    pyramid.arrange(area, options.min_size.value_or(std::min(min_size, max_size)), max_size);
    search.reserve(pyramid, options.candidates, threads);
    confirmer.reserve(area.width, area.height, options.candidates, threads);
    boxes.reserve(options.candidates);
    colors.resize(options.candidates);
    describer.reserve(threads);
    return area;
  }

  float min_size;
  Pyramid pyramid;
  Search search;
  Confirmer confirmer;
  Describer describer;
  std::vector<Box> boxes;
  std::vector<Region> colors;
};

Scanner::Scanner(Detector detector) : state_(std::make_unique<State>(detector)) {}
Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;
Scanner::~Scanner() = default;

void Scanner::reserve(std::size_t width, std::size_t height, const DetectOptions& options,
                      int threads) {
  state_->prepare(width, height, options, threads);
}

std::span<Detection> Scanner::detect(const Image& frame, const Lexicon& lexicon,
                                     std::span<Detection> out, const DetectOptions& options,
                                     int threads) {
  require(frame.encoding != Encoding::native, "a detector reads sRGB or YUV");
  State& s = *state_;
  const Rect part = s.prepare(frame.width, frame.height, options, threads);
  s.pyramid.fill(frame, threads);
  auto& found = s.search.run(s.pyramid, kMinSearchLogit, options.candidates, threads);
  s.confirmer.run(s.pyramid, found, threads);

  s.boxes.clear();
  for (const Candidate& c : found) {
    const float score = sigmoid(c.logit), size = std::sqrt(area(c.box));
    if (score < options.threshold || s.boxes.size() == out.size()) break;
    if (size < options.min_size.value_or(0) || size > options.max_size.value_or(size)) continue;
    const Box box = shifted(c.box, part.x, part.y);
    out[s.boxes.size()] = {box, score, c.label, {}};
    s.boxes.push_back(box);
  }
  s.describer.describe(lexicon, frame, s.boxes, s.colors.data(), nullptr, threads);
  for (std::size_t i = 0; i < s.boxes.size(); ++i) out[i].color = s.colors[i];
  return out.first(s.boxes.size());
}

}  // namespace huelex
