#include "bindings/common.hpp"
#include "detection/confirm.hpp"
#include "detection/search.hpp"
#include "huelex/tracker.hpp"

namespace huelex::bindings {
namespace {

using detection::Candidate;

const Image& frame_of(const Pixels& pixels) {
  const Image& image = pixels.picture();
  require(image.encoding != Encoding::native, "a detector reads sRGB: use layout rgb or bgr");
  return image;
}

// An array of one field of each item. Boxes give the shape (N, 4).
template <class Items, class Field>
auto column(const Items& items, Field field) {
  using Value = std::remove_cvref_t<decltype(std::invoke(field, items[0]))>;
  if constexpr (std::is_same_v<Value, Box>) {
    Array<float> out({items.size(), std::size_t{4}});
    float* next = out.mutable_data();
    for (const auto& item : items) {
      const Box box = std::invoke(field, item);
      for (const float corner : {box.x0, box.y0, box.x1, box.y1}) *next++ = corner;
    }
    return out;
  } else {
    Array<Value> out(items.size());
    Value* next = out.mutable_data();
    for (const auto& item : items) *next++ = std::invoke(field, item);
    return out;
  }
}

// Detections cross the border as parallel arrays: boxes, scores, labels, terms and confidences.
using Columns =
    std::tuple<Array<float>, Array<float>, Array<std::uint32_t>, Array<std::uint8_t>, Array<float>>;

Columns to_columns(std::span<const Detection> found) {
  return {column(found, &Detection::box), column(found, &Detection::score),
          column(found, &Detection::label),
          column(found, [](const Detection& d) { return d.color.term; }),
          column(found, [](const Detection& d) { return d.color.confidence; })};
}

std::vector<Detection> from_columns(const Columns& columns) {
  const auto& [boxes, scores, labels, terms, confidences] = columns;
  const py::ssize_t count = scores.size();
  require(boxes.size() == 4 * count && labels.size() == count && terms.size() == count &&
              confidences.size() == count,
          "each array needs one item for each detection");
  std::vector<Detection> found(count);
  for (py::ssize_t i = 0; i < count; ++i) {
    const float* box = boxes.data() + 4 * i;
    found[i] = {{box[0], box[1], box[2], box[3]}, scores.data()[i], labels.data()[i], {}};
    found[i].color.term = terms.data()[i];
    found[i].color.confidence = confidences.data()[i];
  }
  return found;
}

DetectOptions make_options(float threshold, std::optional<std::array<float, 4>> region,
                           std::optional<float> min_size, std::optional<float> max_size,
                           std::size_t candidates) {
  require(candidates <= DetectOptions::kMaxCandidates, "too many candidates");
  DetectOptions options{std::nullopt, min_size, max_size, threshold, candidates};
  if (region) options.region = Box{(*region)[0], (*region)[1], (*region)[2], (*region)[3]};
  return options;
}

// Python gives each Scanner to one thread at a time.
Columns detect(Scanner& scanner, const Pixels& pixels, const Lexicon& lexicon,
               const DetectOptions& options, int threads) {
  const Image& frame = frame_of(pixels);
  std::vector<Detection> found(options.candidates);
  {
    const GilRelease unlocked;
    found.resize(scanner.detect(frame, lexicon, found, options, threads).size());
  }
  return to_columns(found);
}

std::pair<Columns, Array<std::uint64_t>> update(Tracker& tracker, const Columns& detections,
                                                double time, float height, float width) {
  const auto tracks = tracker.update(from_columns(detections), time, {0, 0, width, height});
  std::vector<Detection> found;
  for (const Track& track : tracks) found.push_back(track.detection);
  return {to_columns(found), column(tracks, &Track::id)};
}

Array<std::uint8_t> sqrt_gamma(const Pixels& pixels, int threads) {
  const Image& frame = frame_of(pixels);
  Array<std::uint8_t> out({frame.height, frame.width, std::size_t{3}});
  std::uint8_t* const rgb = out.mutable_data();
  {
    const GilRelease unlocked;
    detection::read_sqrt_gamma(frame, {0, 0, frame.width, frame.height}, rgb, threads);
  }
  return out;
}

// The first stage alone, with which training mines hard examples. It serves one thread at a time.
struct FirstStage {
  detection::Pyramid pyramid;
  detection::Search search;

  // `pixels` are what `sqrt_gamma` gave.
  void set_frame(const Pixels& pixels, float min_size, int threads) {
    const Image& frame = frame_of(pixels);
    require(min_size >= DetectOptions::kMinSize, "min_size must be at least 8 pixels");
    const GilRelease unlocked;
    pyramid.arrange({0, 0, frame.width, frame.height}, min_size, INFINITY);
    pyramid.fill_encoded(frame, threads);
  }

  py::tuple run(float min_logit, std::size_t max_candidates, int threads) {
    require(max_candidates >= 1 && max_candidates <= DetectOptions::kMaxCandidates,
            "too many candidates");
    std::span<const Candidate> found;
    {
      const GilRelease unlocked;
      found = search.run(pyramid, min_logit, max_candidates, threads);
    }
    return py::make_tuple(column(found, &Candidate::window), column(found, &Candidate::box),
                          column(found, &Candidate::logit), column(found, &Candidate::label));
  }
};

}  // namespace

void register_detection(py::module_& m) {
  m.attr("WINDOW") = detection::kWindow;
  m.attr("STEP") = detection::kStep;
  m.attr("OBJECT_SIZE") = detection::kObjectSize;
  m.attr("CONTEXT") = detection::kContext;
  m.attr("OUTPUTS_PER_LABEL") = detection::kOutputsPerLabel;
  m.attr("DELTA_SCALE") = detection::kDeltaScale;
  m.attr("MAX_CANDIDATES") = DetectOptions::kMaxCandidates;
  m.def("sqrt_gamma", sqrt_gamma);

  py::class_<FirstStage>(m, "Search")
      .def(py::init(
          [](const Network& network) { return new FirstStage{{}, detection::Search(network)}; }))
      .def("set_frame", &FirstStage::set_frame)
      .def("run", &FirstStage::run);
  py::class_<DetectOptions>(m, "Options").def(py::init(&make_options));
  py::class_<Detector>(m, "Detector")
      .def(py::init([](const py::bytes& data) {
        const std::string_view bytes = data;
        return Detector(Archive::from_bytes(
            {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}));
      }))
      .def_property_readonly("labels", &Detector::labels)
      .def_property_readonly("min_size", &Detector::min_size)
      .def_property_readonly("search", &Detector::search)
      .def_property_readonly("confirm", &Detector::confirm);
  py::class_<Scanner>(m, "Scanner").def(py::init<Detector>()).def("detect", detect);
  py::class_<Tracker>(m, "Tracker")
      .def(py::init<float, std::size_t>())
      .def_property_readonly("detection_threshold", &Tracker::detection_threshold)
      .def("update", update);
}

}  // namespace huelex::bindings
