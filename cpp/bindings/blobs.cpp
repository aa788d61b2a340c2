#include "bindings/blobs.hpp"

#include "bindings/named_tuples.hpp"
#include "huelex/blobs.hpp"

namespace huelex::bindings {
namespace {

// Gives instances of `kind`, a named tuple. The labels are read twice, so no other thread may have
// them.
py::list find_blobs(const py::type& kind, const Array<std::uint8_t>& labels, const py::tuple& names,
                    const std::vector<std::uint8_t>& terms, std::size_t min_area, int threads) {
  require(labels.ndim() == 2, "labels must have shape (H, W)");
  const auto values = view(labels);
  const std::size_t width = labels.shape(1);
  BlobFinder finder;
  std::span<const Blob> blobs;
  {
    const GilRelease unlocked;
    blobs = finder.find(values, width, terms, min_area, threads);
  }
  const NamedTuples make(kind);
  py::list rows;
  for (const Blob& blob : blobs) {
    rows.append(make(py::make_tuple(blob.x0, blob.y0, blob.x1, blob.y1),
                     py::make_tuple(blob.x, blob.y), blob.area, names[std::size_t{blob.term}]));
  }
  return rows;
}

}  // namespace

void register_blobs(py::module_& m) { m.def("find_blobs", find_blobs); }

}  // namespace huelex::bindings
