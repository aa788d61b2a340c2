#include "bindings/tracking.hpp"

#include "bindings/columns.hpp"
#include "huelex/tracker.hpp"

namespace huelex::bindings {
namespace {

std::pair<Columns, Array<std::uint64_t>> update(Tracker& tracker, const Columns& detections,
                                                double time, float height, float width) {
  const auto tracks = tracker.update(from_columns(detections), time, {0, 0, width, height});
  std::vector<Detection> found;
  for (const Track& track : tracks) found.push_back(track.detection);
  return {to_columns(found), column(tracks, &Track::id)};
}

}  // namespace

void register_tracking(py::module_& m) {
  py::class_<Tracker>(m, "Tracker")
      .def(py::init<float, std::size_t>())
      .def_property_readonly("detection_threshold", &Tracker::detection_threshold)
      .def("update", update);
}

}  // namespace huelex::bindings
