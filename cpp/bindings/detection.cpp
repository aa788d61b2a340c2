#include "bindings/columns.hpp"
#include "bindings/nn.hpp"
#include "detection/confirm.hpp"
#include "detection/search.hpp"
#include "detection/single_shot.hpp"

namespace huelex::bindings {
namespace {

using detection::Candidate;

const Image& frame_of(const Pixels& pixels) {
  const Image& image = pixels.picture();
  require(image.encoding != Encoding::native, "a detector reads sRGB: use layout rgb or bgr");
  return image;
}

DetectOptions make_options(std::optional<float> threshold,
                           std::optional<std::array<float, 4>> region,
                           std::optional<float> min_size, std::optional<float> max_size,
                           std::size_t candidates, std::vector<std::uint32_t> labels,
                           float describe_threshold) {
  require(candidates <= DetectOptions::kMaxCandidates, "too many candidates");
  DetectOptions options{std::nullopt, min_size,          max_size,          threshold,
                        candidates,   std::move(labels), describe_threshold};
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
  m.def("working_scale", detection::SingleShot::working_scale);

  py::class_<FirstStage>(m, "Search")
      .def(py::init(
          [](const Network& network) { return new FirstStage{{}, detection::Search(network)}; }))
      .def("set_frame", &FirstStage::set_frame)
      .def("run", &FirstStage::run);
  py::class_<DetectOptions>(m, "Options").def(py::init(&make_options));
  py::class_<Detector>(m, "Detector")
      .def(py::init([](const py::dict& entries) { return Detector(to_archive(entries)); }))
      .def_property_readonly("labels", &Detector::labels)
      .def_property_readonly("states", &Detector::states)
      .def_property_readonly("min_size", &Detector::min_size)
      .def_property_readonly("threshold", &Detector::threshold);
  py::class_<Scanner>(m, "Scanner").def(py::init<Detector>()).def("detect", detect);
}

}  // namespace huelex::bindings
