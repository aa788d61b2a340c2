#include "bindings/tracking.hpp"

#include "bindings/columns.hpp"
#include "detection/assignment.hpp"
#include "detection/motion.hpp"
#include "huelex/tracker.hpp"

namespace huelex::bindings {
namespace {

using detection::Assignment;
using detection::Motion;
using Shape = std::optional<std::pair<float, float>>;  // height and width
using Corners = std::array<float, 4>;

std::optional<Box> bounds_of(const Shape& shape) {
  return shape ? std::optional(Box{0, 0, shape->second, shape->first}) : std::nullopt;
}

Box box_of(const Corners& c) { return {c[0], c[1], c[2], c[3]}; }

py::tuple update(Tracker& tracker, const Columns& detections, double time, const Shape& shape) {
  const auto tracks = tracker.update(from_columns(detections), time, bounds_of(shape));
  std::vector<Detection> found;
  found.reserve(tracks.size());
  for (const Track& track : tracks) found.push_back(track.detection);
  const auto match = [](const Track& t) { return t.match ? std::int64_t(*t.match) : -1; };
  return py::make_tuple(to_columns(found), column(tracks, &Track::id), column(tracks, match),
                        column(tracks, &Track::first_seen));
}

// The id of each box, or 0.
std::vector<std::uint64_t> link(Tracker& tracker, const Array<float>& boxes,
                                const Array<float>& scores, const Array<std::uint32_t>& labels,
                                double time, const Shape& shape) {
  require(boxes.size() == 4 * scores.size() && labels.size() == scores.size(),
          "each array needs one item for each box");
  std::vector<Detection> found(scores.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const float* const c = boxes.data() + 4 * i;
    found[i] = {{c[0], c[1], c[2], c[3]}, scores.data()[i], labels.data()[i], {}};
  }
  std::vector<std::uint64_t> ids(found.size());
  for (const Track& track : tracker.update(found, time, bounds_of(shape))) {
    if (track.match) ids[*track.match] = track.id;
  }
  return ids;
}

std::vector<int> assign(const Array<float>& benefits) {
  require(benefits.ndim() == 2, "the benefits must be a matrix");
  const std::size_t rows = benefits.shape(0), columns = benefits.shape(1);
  require(std::max(rows, columns) <= TrackOptions::kMaxCapacity, "the matrix is too large");
  Assignment pairs(std::max(rows, columns));
  pairs.reset(rows, columns);
  for (std::size_t i = 0; i < rows * columns; ++i) {
    require(std::isfinite(benefits.data()[i]), "the benefits must be finite");
    pairs.offer(i / columns, i % columns, benefits.data()[i]);
  }
  const auto chosen = pairs.solve();
  return {chosen.begin(), chosen.end()};
}

}  // namespace

void register_tracking(py::module_& m) {
  py::class_<Tracker>(m, "Tracker")
      .def(py::init([](float threshold, std::size_t capacity, int min_frames,
                       std::optional<std::uint32_t> lasting_state) {
        return Tracker(TrackOptions{threshold, capacity, min_frames, lasting_state});
      }))
      .def_property_readonly("detection_threshold", &Tracker::detection_threshold)
      .def_property_readonly("describe_threshold", &Tracker::describe_threshold)
      .def_property_readonly("has_newcomers", &Tracker::has_newcomers)
      .def("update", update)
      .def("link", link);

  // The tracker's kernels, for comparison with the numba reference.
  m.attr("MAX_OFFERS") = Assignment::kMaxOffers;
  m.def("assign", assign);
  py::class_<Motion>(m, "Motion")
      .def(py::init([](const Corners& first) { return Motion(box_of(first)); }))
      .def("predict", [](Motion& motion, double step) { motion.predict(std::max(0.0, step)); })
      .def("correct", [](Motion& motion, const Corners& seen,
                         double noise) { motion.correct(box_of(seen), noise); })
      .def("spread", &Motion::spread)
      .def("box", [](const Motion& motion) {
        const Box b = motion.box();
        return Corners{b.x0, b.y0, b.x1, b.y1};
      });
}

}  // namespace huelex::bindings
