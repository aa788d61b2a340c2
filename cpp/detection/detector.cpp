// The steps that both kinds of detector share.
// 1. A single-shot network (single_shot.cpp) or a cascade (cascade.cpp) finds the boxes.
// 2. Those that the options do not ask for are dropped.
// 3. `describe` names the colour of each, and a classifier reads its state (states.cpp).
#include "huelex/detector.hpp"

#include <stdexcept>

#include "detection/model.hpp"

namespace huelex {

using namespace detection;

namespace {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void check(const DetectOptions& options, const Model& model) {
  for (const float threshold : {options.threshold.value_or(0), options.describe_threshold}) {
    require(threshold >= 0 && threshold <= 1, "the threshold must be from 0 to 1");
  }
  for (const std::uint32_t label : options.labels) {
    require(label < model.labels.size(), "a label is an index into the detector's labels");
  }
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

bool is_wanted(const Candidate& c, const DetectOptions& options) {
  const float size = std::sqrt(area(c.box));
  return size >= options.min_size.value_or(0) && size <= options.max_size.value_or(size) &&
         (options.labels.empty() || std::ranges::count(options.labels, c.label));
}

using Finder = std::variant<Cascade, SingleShot>;

Finder finder_for(const Model& model) {
  return std::visit([]<class M>(const M& m) -> Finder { return typename M::Finder(m); },
                    model.finder);
}

}  // namespace

Detector::Detector(const Archive& archive) : model_(std::make_shared<Model>(archive)) {}

const std::vector<std::string>& Detector::labels() const noexcept { return model_->labels; }
const std::vector<std::string>& Detector::states() const noexcept { return model_->states; }
float Detector::min_size() const noexcept { return model_->min_size; }
float Detector::threshold() const noexcept { return model_->threshold; }

struct Scanner::State {
  explicit State(Detector source) : detector(std::move(source)) {}

  Rect prepare(std::size_t width, std::size_t height, const DetectOptions& options, int threads) {
    check(options, model);
    const Rect area = rect_of(width, height, options.region);
    std::visit([&](auto& f) { f.arrange(area, options, threads); }, finder);
    boxes.reserve(options.candidates);
    colors.resize(options.candidates);
    describer.reserve(threads);
    reader.reserve(width, height, options.candidates, threads);
    return area;
  }

  void name_colors(const Image& frame, const Lexicon& lexicon, std::span<Detection> found,
                   int threads) {
    boxes.clear();
    for (const Detection& d : found) {
      if (model.colored[d.label]) boxes.push_back(d.box);
    }
    describer.describe(lexicon, frame, boxes, colors.data(), nullptr, threads);
    const Region* next = colors.data();
    for (Detection& d : found) {
      if (model.colored[d.label]) d.color = *next++;
    }
  }

  Detector detector;
  const Model& model = Model::of(detector);
  Finder finder = finder_for(model);
  StateReader reader{model.classifiers};
  Describer describer;
  std::vector<Box> boxes;
  std::vector<Region> colors;
};

Scanner::Scanner(Detector detector) : state_(std::make_unique<State>(std::move(detector))) {}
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
  const float threshold = options.threshold.value_or(s.model.threshold);
  const auto run = [&](auto& finder) { return finder.run(frame, threshold, threads); };

  std::size_t count = 0, described = 0;
  for (const Candidate& c : std::visit(run, s.finder)) {
    const float score = sigmoid(c.logit);
    if (score < threshold || count == out.size()) break;
    if (!is_wanted(c, options)) continue;
    out[count++] = {shifted(c.box, part.x, part.y), score, c.label, {}};
    if (score >= options.describe_threshold) described = count;
  }
  s.name_colors(frame, lexicon, out.first(described), threads);
  s.reader.read(frame, out.first(described), threads);
  return out.first(count);
}

}  // namespace huelex
