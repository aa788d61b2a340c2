// The colour of boxes, masks and subjects.
#include "huelex/regions.hpp"

#include <numeric>

#include "bindings/named_tuples.hpp"

namespace huelex::bindings {
namespace {

// Runs describe on `places`, and returns a `kind`, huelex.Region, for each. Making them here takes
// a third of the time that Python needs.
template <class Place>
py::list describe_all(const py::type& kind, const Lexicon& lexicon, const py::tuple& names,
                      const Pixels& pixels, std::span<const Place> places, const Light& light,
                      int threads) {
  require(names.size() == lexicon.size(), "each term needs a name");
  const Image& image = pixels.picture();
  std::vector<Region> regions(places.size());
  std::vector<float> shares(places.size() * lexicon.size());
  {
    const GilRelease unlocked;
    describe(lexicon, image, places, regions.data(), shares.data(), threads, light);
  }
  const auto name = [&](std::uint8_t t) {
    return t == kUnlabeled ? py::none() : py::object(names[t]);
  };
  const NamedTuples make(kind);
  py::dict zeros;
  for (const py::handle term : names) zeros[term] = py::float_(0.0);
  py::list described(regions.size());
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    auto own = py::reinterpret_steal<py::dict>(PyDict_Copy(zeros.ptr()));
    if (!own) throw py::error_already_set();
    const float* const row = &shares[i * lexicon.size()];
    const double total = std::accumulate(row, row + lexicon.size(), 0.0);
    for (std::size_t t = 0; t < lexicon.size(); ++t) {
      if (row[t] > 0) own[names[t]] = row[t] / total;
    }
    py::object color = py::none();
    py::list palette;
    for (const auto& [term, share] : region.palette) {
      if (term != kUnlabeled) palette.append(py::make_tuple(name(term), share));
    }
    if (region.term != kUnlabeled) {
      color = py::make_tuple(region.color[0], region.color[1], region.color[2]);
    }
    described[i] =
        make(name(region.term), region.confidence, name(region.runner_up), own, color, palette);
  }
  return described;
}

}  // namespace

void register_regions(py::module_& m) {
  m.def("describe_boxes", [](const py::type& kind, const Lexicon& lexicon, const py::tuple& names,
                             const Pixels& pixels, const Array<float>& boxes, const Light& light,
                             int threads) {
    const std::span<const Box> places(reinterpret_cast<const Box*>(boxes.data()), boxes.size() / 4);
    return describe_all(kind, lexicon, names, pixels, places, light, threads);
  });

  m.def("describe_masks", [](const py::type& kind, const Lexicon& lexicon, const py::tuple& names,
                             const Pixels& pixels, const std::vector<Array<std::uint8_t>>& masks,
                             const Light& light, int threads) {
    std::vector<const std::uint8_t*> places;
    for (const auto& mask : masks) {
      require(view(mask).size() == pixels.size(), "a mask needs one value per pixel");
      places.push_back(mask.data());
    }
    return describe_all<const std::uint8_t*>(kind, lexicon, names, pixels, places, light, threads);
  });

  m.def("find_subject", [](const Pixels& pixels) {
    const Box box = find_subject(pixels.picture());
    return py::make_tuple(box.x0, box.y0, box.x1, box.y1);
  });

  py::class_<ColorVote>(m, "ColorVote")
      .def(py::init<>())
      .def("add",
           [](ColorVote& vote, std::uint8_t term, float confidence, float width, float height) {
             vote.add({.term = term, .confidence = confidence}, {0, 0, width, height});
             return std::pair(vote.result().term, vote.result().confidence);
           });
}

}  // namespace huelex::bindings
