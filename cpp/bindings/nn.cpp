#include "bindings/nn.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "huelex/archive.hpp"
#include "huelex/resize.hpp"
#include "nn/plan.hpp"
#include "runtime/parallel.hpp"

namespace huelex::bindings {
namespace {

Array<float> score_crops(const Network& network, std::span<const Image> crops, int threads) {
  Array<float> out({crops.size(), network.outputs()});
  float* const scores = out.mutable_data();
  {
    const GilRelease unlocked;
    network.score(crops, scores, threads);
  }
  return out;
}

Array<float> score_batches(const Network& network, const py::list& batches, int threads) {
  return score_crops(network, crops_of(batches), threads);
}

// The usual input, a contiguous uint8 array (N, H, W, 3), without the general checks, which take
// as long as a small network. Anything else gives None.
py::object score_packed(const Network& network, const py::handle& object, int threads) {
  if (!Array<std::uint8_t>::check_(object)) return py::none();
  const auto array = py::reinterpret_borrow<Array<std::uint8_t>>(object);
  if (array.ndim() != 4 || array.shape(3) != 3 || array.size() == 0) return py::none();
  std::vector<Image> crops;
  crops.reserve(array.shape(0));
  for (py::ssize_t i = 0; i < array.shape(0); ++i) {
    crops.push_back(Image::packed(array.data(i), array.shape(2), array.shape(1)));
  }
  return score_crops(network, crops, threads);
}

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;

// The items of one input's batch. `floats` keeps a converted array alive.
std::vector<Feed> feeds_of(const py::handle& batch, std::vector<Floats>& floats) {
  if (py::isinstance<py::list>(batch)) {
    const std::vector<Image> images = crops_of(batch.cast<py::list>());
    return {images.begin(), images.end()};
  }
  const Floats& array = floats.emplace_back(py::reinterpret_borrow<py::object>(batch));
  require(array.ndim() == 4, "a tensor input needs the shape (N, H, W, C)");
  require(array.size() > 0 || array.shape(0) == 0, "a tensor input has no values");
  const std::size_t height = array.shape(1), width = array.shape(2), channels = array.shape(3);
  std::vector<Feed> feeds;
  for (py::ssize_t i = 0; i < array.shape(0); ++i)
    feeds.push_back(Values{array.data(i), height, width, channels});
  return feeds;
}

std::vector<Array<float>> run(const Network& network, const py::sequence& batches, int threads) {
  const std::vector<Port>& inputs = network.input_ports();
  require(batches.size() == inputs.size(), "each input of the network needs one batch");
  std::vector<Floats> floats;
  std::vector<py::object> owners;
  std::vector<Feed> feeds;
  std::vector<Extent> extents;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<Feed> items = feeds_of(owners.emplace_back(batches[i]), floats);
    if (i == 0) feeds.resize(items.size() * inputs.size());
    require(items.size() * inputs.size() == feeds.size(), "the inputs' batches differ in length");
    for (std::size_t k = 0; k < items.size(); ++k) feeds[k * inputs.size() + i] = items[k];
    const auto extent = [](const auto& item) { return Extent{item.height, item.width}; };
    if (!items.empty()) extents.push_back(std::visit(extent, items[0]));
  }
  const std::size_t count = feeds.size() / inputs.size();
  if (count) extents = network.output_extents(extents);
  std::vector<Array<float>> outputs;
  std::vector<float*> buffers;
  for (const Port& port : network.output_ports()) {
    const auto [height, width] = count ? extents[outputs.size()] : Extent{port.height, port.width};
    outputs.push_back(Array<float>({count, height, width, port.channels}));
    buffers.push_back(outputs.back().mutable_data());
  }
  {
    const GilRelease unlocked;
    network.run(feeds, buffers, threads);
  }
  return outputs;
}

std::size_t memory(const Network& network, const std::vector<std::array<std::size_t, 2>>& sizes,
                   int threads) {
  std::vector<Extent> extents;
  for (const auto& [height, width] : sizes) extents.push_back({height, width});
  Runner runner(network);
  runner.reserve(extents, threads);
  return nn::Plan::of(network).weight_bytes + runner.memory();
}

py::list to_list(const std::vector<Port>& ports) {
  py::list list;
  for (const Port& p : ports) list.append(py::make_tuple(p.name, p.height, p.width, p.channels));
  return list;
}

// With boxes, there is one crop for each or one for all.
Array<std::uint8_t> resize(const py::list& batches, std::size_t width, std::size_t height,
                           const std::optional<Array<float>>& boxes, int threads) {
  const std::vector<Image> crops = crops_of(batches);
  require(!boxes || (boxes->ndim() == 2 && boxes->shape(1) == 4), "boxes need the shape (N, 4)");
  const std::size_t count = boxes ? boxes->shape(0) : crops.size();
  require(crops.size() == count || crops.size() == 1, "each box needs a picture");
  const Box* const windows = boxes ? reinterpret_cast<const Box*>(boxes->data()) : nullptr;
  Array<std::uint8_t> out({count, height, width, std::size_t{3}});
  std::uint8_t* const pixels = out.mutable_data();
  {
    const GilRelease unlocked;
    parallel_for(count, 2.0 * width * height, threads, [&](auto begin, auto end, int) {
      Resizer resizer;
      for (std::size_t i = begin; i < end; ++i) {
        const Image& crop = crops[crops.size() == 1 ? 0 : i];
        resizer.resize(crop, windows ? windows[i] : whole(crop), width, height,
                       pixels + 3 * width * height * i);
      }
    });
  }
  return out;
}

py::bytes pack(const Archive& archive) {
  const std::vector<std::uint8_t> bytes = archive.to_bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Archive unpack(const py::bytes& data) {
  const std::string_view bytes = data;
  return Archive::from_bytes({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

}  // namespace

std::vector<Image> crops_of(const py::list& batches) {
  std::vector<Image> crops;
  for (const py::handle& batch : batches) {
    require(py::isinstance<Pixels>(batch), "crops must be checked pixels");
    const Pixels& pixels = batch.cast<const Pixels&>();
    require(pixels.shape.size() == 2 || pixels.shape.size() == 3,
            "crops need the shape (N, H, W, 3), or a list of (H, W, 3) arrays");
    require(pixels.first.encoding != Encoding::native, "networks read sRGB: use layout rgb or bgr");
    const std::size_t count = pixels.image_count();
    if (count && pixels.size() == 0) {
      throw py::value_error("crop " + std::to_string(crops.size()) + " has no pixels");
    }
    for (std::size_t i = 0; i < count; ++i) crops.push_back(pixels.image(i));
  }
  return crops;
}

void register_nn(py::module_& m) {
  m.attr("HALVED_BYTE_SCALE") = kHalvedByteScale;
  m.def("operators", operators);
  py::class_<Network>(m, "Network")
      .def(py::init([](const py::sequence& inputs, const py::sequence& nodes,
                       std::vector<std::string> outputs) {
        return Network({to_nodes(inputs), to_nodes(nodes), std::move(outputs)});
      }))
      .def("graph",
           [](const Network& network) {
             const Graph& graph = network.graph();
             return py::make_tuple(from_nodes(graph.inputs), from_nodes(graph.nodes),
                                   graph.outputs);
           })
      .def_property_readonly("input_ports",
                             [](const Network& n) { return to_list(n.input_ports()); })
      .def_property_readonly("output_ports",
                             [](const Network& n) { return to_list(n.output_ports()); })
      .def_property_readonly("input_operators",
                             [](const Network& network) {
                               py::list names;
                               for (const Node& input : network.graph().inputs)
                                 names.append(input.op);
                               return names;
                             })
      .def_property_readonly("outputs", &Network::outputs)
      .def("memory", memory)
      .def("run", run)
      .def("score", score_batches)
      .def("score_packed", score_packed)
      .def("dense", &Network::dense)
      .def(py::pickle([](const Network& network) { return pack({{{"network", network}}}); },
                      [](const py::bytes& data) { return unpack(data).get<Network>("network"); }));

  m.def("resize", resize, "crops"_a, "width"_a, "height"_a, "boxes"_a = py::none(),
        "threads"_a = 0);
  register_nn_training(m);
}

}  // namespace huelex::bindings
