// Regions.
#include <numeric>

#include "bindings/common.hpp"
#include "huelex/regions.hpp"

namespace huelex::bindings {
namespace {

using Bytes = Array<std::uint8_t>;

// Runs describe on `places`, and returns a (term, confidence, runner-up, shares) tuple for each.
// Making the dictionaries here takes a third of the time that Python needs.
template <class Place>
py::list describe_all(const Lexicon& lexicon, const py::tuple& names, const Pixels& pixels,
                      std::span<const Place> places, int threads) {
  require(names.size() == lexicon.size(), "each term needs a name");
  const Image& image = pixels.picture();
  std::vector<Region> regions(places.size());
  std::vector<float> shares(places.size() * lexicon.size());
  {
    const GilRelease unlocked;
    describe(lexicon, image, places, regions.data(), shares.data(), threads);
  }
  const auto name = [&](std::uint8_t t) {
    return t == kUnlabeled ? py::none() : py::object(names[t]);
  };
  py::dict zeros;
  for (const py::handle term : names) zeros[term] = py::float_(0.0);
  py::list described(regions.size());
  for (std::size_t i = 0; i < regions.size(); ++i) {
    auto own = py::reinterpret_steal<py::dict>(PyDict_Copy(zeros.ptr()));
    if (!own) throw py::error_already_set();
    const float* const row = &shares[i * lexicon.size()];
    const double total = std::accumulate(row, row + lexicon.size(), 0.0);
    for (std::size_t t = 0; t < lexicon.size(); ++t) {
      if (row[t] > 0) own[names[t]] = row[t] / total;
    }
    described[i] = py::make_tuple(name(regions[i].term), regions[i].confidence,
                                  name(regions[i].runner_up), own);
  }
  return described;
}

}  // namespace

void register_scene(py::module_& m) {
  m.def("describe_boxes", [](const Lexicon& lexicon, const py::tuple& names, const Pixels& pixels,
                             const Array<float>& boxes, int threads) {
    const std::span<const Box> places(reinterpret_cast<const Box*>(boxes.data()), boxes.size() / 4);
    return describe_all(lexicon, names, pixels, places, threads);
  });

  m.def("describe_masks", [](const Lexicon& lexicon, const py::tuple& names, const Pixels& pixels,
                             const std::vector<Bytes>& masks, int threads) {
    std::vector<const std::uint8_t*> places;
    for (const Bytes& mask : masks) {
      require(view(mask).size() == pixels.size(), "a mask needs one value per pixel");
      places.push_back(mask.data());
    }
    return describe_all<const std::uint8_t*>(lexicon, names, pixels, places, threads);
  });
}

}  // namespace huelex::bindings
