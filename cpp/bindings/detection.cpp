#include "bindings/common.hpp"
#include "detection/confirm.hpp"
#include "detection/search.hpp"
#include "huelex/tracker.hpp"

namespace huelex::bindings {
namespace {

using detection::Candidate;
using Corners = std::array<float, 4>;

// Python gives each of these objects to one thread at a time.
struct StagedSearch {
  detection::Pyramid pyramid;
  detection::Search search;
};

const Image& frame_of(const Pixels& pixels) {
  const Image& image = pixels.picture();
  require(image.encoding != Encoding::native, "a detector reads sRGB: use layout rgb or bgr");
  return image;
}

// Structures cross the border as bytes, which Python views as records.
template <class T>
py::bytes as_bytes(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}
static_assert(sizeof(Candidate) == 40 && sizeof(Detection) == 32 && sizeof(Track) == 40);

py::bytes detect(Scanner& scanner, const Pixels& pixels, const Lexicon& lexicon,
                 std::optional<Corners> region, std::optional<float> min_size,
                 std::optional<float> max_size, float threshold, std::size_t candidates,
                 int threads) {
  const Image& frame = frame_of(pixels);
  DetectOptions options{std::nullopt, min_size, max_size, threshold, candidates};
  if (region) options.region = Box{(*region)[0], (*region)[1], (*region)[2], (*region)[3]};
  std::vector<Detection> found(std::min(candidates, DetectOptions::kMostCandidates));
  {
    const py::gil_scoped_release unlocked;
    found.resize(scanner.detect(frame, lexicon, found, options, threads).size());
  }
  return as_bytes<Detection>(found);
}

py::bytes update(Tracker& tracker, const py::bytes& records, double time, float height,
                 float width) {
  const std::string_view bytes = records;
  std::vector<Detection> detections(bytes.size() / sizeof(Detection));
  std::copy_n(bytes.data(), detections.size() * sizeof(Detection),
              reinterpret_cast<char*>(detections.data()));
  return as_bytes(tracker.update(detections, time, {0, 0, width, height}));
}

Array<std::uint8_t> lifted(const Pixels& pixels, int threads) {
  const Image& frame = frame_of(pixels);
  Array<std::uint8_t> out({frame.height, frame.width, std::size_t{3}});
  std::uint8_t* const rgb = out.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    detection::read_lifted(frame, {0, 0, frame.width, frame.height}, rgb, threads);
  }
  return out;
}

// The outputs for every window of a picture.
Array<float> dense_maps(const Network& network, const Array<std::uint8_t>& rgb) {
  require(rgb.ndim() == 3 && rgb.shape(2) == 3, "the picture needs the shape (H, W, 3)");
  const Image picture = Image::packed(rgb.data(), rgb.shape(1), rgb.shape(0));
  const std::size_t height = detection::windows_in(picture.height);
  const std::size_t width = detection::windows_in(picture.width);
  detection::DenseRows rows(network);
  Array<float> out({height, width, network.outputs()});
  for (std::size_t x = 0; x < width; x += rows.kMostColumns) {
    rows.start(picture, x, 0, std::min(rows.kMostColumns, width - x));
    for (std::size_t y = 0; y < height; ++y) {
      const Maps maps = rows.next();
      for (std::size_t i = 0; i < maps.width; ++i) {
        std::copy_n(maps.at(0, i), maps.channels, out.mutable_data(y, x + i));
      }
    }
  }
  return out;
}

void register_search(py::module_& m) {
  py::class_<StagedSearch>(m, "Search")
      .def(py::init(
          [](const Network& network) { return new StagedSearch{{}, detection::Search(network)}; }))
      .def("look",
           [](StagedSearch& s, const Pixels& pixels, float min_size, int threads, bool lift) {
             const Image& frame = frame_of(pixels);
             require(min_size >= DetectOptions::kLeastSize, "the least size is 8 pixels");
             const py::gil_scoped_release unlocked;
             s.pyramid.arrange({0, 0, frame.width, frame.height}, min_size, INFINITY);
             lift ? s.pyramid.fill(frame, threads) : s.pyramid.fill_lifted(frame, threads);
           })
      .def("levels",
           [](const StagedSearch& s) {
             std::vector<Array<std::uint8_t>> levels;
             for (const Image& level : s.pyramid.levels()) {
               levels.emplace_back(std::vector<std::size_t>{level.height, level.width, 3},
                                   static_cast<const std::uint8_t*>(level.channels[0].data));
             }
             return levels;
           })
      .def("run", [](StagedSearch& s, float least_logit, std::size_t most, int threads) {
        require(most >= 1 && most <= DetectOptions::kMostCandidates, "too many candidates");
        std::span<const Candidate> found;
        {
          const py::gil_scoped_release unlocked;
          found = s.search.run(s.pyramid, least_logit, most, threads);
        }
        return as_bytes(found);
      });
}

}  // namespace

void register_detection(py::module_& m) {
  m.attr("WINDOW") = detection::kWindow;
  m.attr("OBJECT_SIZE") = detection::kObjectSize;
  m.attr("CONTEXT") = detection::kContext;
  m.attr("CORRECTION_SCALE") = detection::kCorrectionScale;
  m.attr("MOST_CANDIDATES") = DetectOptions::kMostCandidates;
  m.attr("INPUT_STEP") = detection::kInputStep;
  m.def("dense_maps", dense_maps);
  m.def("lifted", lifted);
  register_search(m);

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
      .def_property_readonly("weakest", &Tracker::weakest)
      .def("update", update);
}

}  // namespace huelex::bindings
