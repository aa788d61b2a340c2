#include "bindings/nn.hpp"

#include <algorithm>
#include <string_view>

#include "huelex/archive.hpp"
#include "huelex/resize.hpp"
#include "nn/encoder.hpp"
#include "runtime/parallel.hpp"

namespace huelex::bindings {
namespace {

// In the order of their enumerations.
constexpr std::string_view kPlanes[]{"intensity", "red",  "green",      "blue",    "value",
                                     "lightness", "hue",  "saturation", "hue_x",   "hue_y",
                                     "a",         "b",    "chroma",     "lab_hue", "lab_hue_x",
                                     "lab_hue_y", "terms"};
constexpr std::string_view kKinds[]{"convolution",  "gaussian_pool", "average",
                                    "append_color", "strongest",     "log_softmax"};
constexpr std::string_view kActivations[]{"none", "relu", "softsign", "tanh", "sigmoid", "compete"};

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw py::value_error("unknown name in a network: " + name);
  return static_cast<Enum>(found - names.begin());
}

template <class L, class Visit>
void for_each_number(L& l, const Visit& visit) {
  visit("size", l.size), visit("stride", l.stride), visit("sigma", l.sigma);
  visit("dilation", l.dilation), visit("pad_before", l.pad_before), visit("pad_after", l.pad_after);
  visit("replicate", l.replicate), visit("pool", l.pool), visit("gamma", l.gamma);
  visit("theta", l.theta), visit("step", l.step), visit("zero_point", l.zero_point);
}

Layer to_layer(const py::handle& described) {
  using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
  Layer layer;
  layer.kind = named<LayerKind>(kKinds, py::str(described.attr("kind")));
  layer.activation = named<Activation>(kActivations, py::str(described.attr("activation")));
  for_each_number(layer, [&]<class T>(const char* name, T& value) {
    try {
      value = described.attr(name).cast<T>();
    } catch (const py::cast_error&) {
      throw py::value_error(std::string("a layer's ") + name + " is not a usable number");
    }
  });
  if (layer.kind != LayerKind::convolution) return layer;
  const Floats weights(described.attr("weights")), bias(described.attr("bias"));
  require(weights.ndim() == 4, "weights need the shape (size, size, inputs, outputs)");
  layer.inputs = weights.shape(2), layer.outputs = weights.shape(3);
  layer.weights.assign(weights.data(), weights.data() + weights.size());
  layer.bias.assign(bias.data(), bias.data() + bias.size());
  return layer;
}

py::dict to_dict(const Layer& layer) {
  py::dict fields("kind"_a = kKinds[static_cast<int>(layer.kind)],
                  "activation"_a = kActivations[static_cast<int>(layer.activation)]);
  for_each_number(layer, [&](const char* name, auto value) { fields[name] = value; });
  if (layer.kind == LayerKind::convolution) {
    fields["weights"] =
        Array<float>({layer.size, layer.size, layer.inputs, layer.outputs}, layer.weights.data());
    fields["bias"] = Array<float>(layer.outputs, layer.bias.data());
  }
  return fields;
}

Input make_input(int size, const std::vector<std::string>& planes, bool exposure, bool contrast,
                 bool root, std::optional<Lexicon> lexicon) {
  Input input{size, {}, exposure, contrast, root, std::move(lexicon)};
  for (const std::string& plane : planes) input.planes.push_back(named<Plane>(kPlanes, plane));
  return input;
}

Array<float> score_crops(const Network& network, std::span<const Image> crops, int threads) {
  Array<float> out({crops.size(), network.outputs()});
  float* const scores = out.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    network.score(crops, scores, threads);
  }
  return out;
}

Array<float> score(const Network& network, const py::list& batches, int threads) {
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

Array<float> scan(const Network& network, const Pixels& pixels) {
  const Image& image = pixels.picture();
  Runner runner(network);
  Maps maps;
  {
    const py::gil_scoped_release unlocked;
    maps = runner.scan(image);
  }
  Array<float> out({maps.height, maps.width, maps.channels});
  for (std::size_t i = 0; i < maps.height * maps.width; ++i) {
    std::copy_n(maps.at(0, i), maps.channels, out.mutable_data() + i * maps.channels);
  }
  return out;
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
    const py::gil_scoped_release unlocked;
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

Archive::Entry to_entry(const py::handle& value) {
  if (py::isinstance<Network>(value)) return value.cast<Network>();
  if (py::isinstance<Lexicon>(value)) return value.cast<Lexicon>();
  if (py::isinstance<py::array>(value)) return value.cast<Archive::Numbers>();
  return value.cast<Archive::Texts>();
}

py::object from_entry(const Archive::Entry& entry) {
  if (const auto* numbers = std::get_if<Archive::Numbers>(&entry)) {
    return Array<double>(numbers->size(), numbers->data());
  }
  return std::visit([](auto value) { return py::cast(std::move(value)); }, entry);
}

void register_archive(py::module_& m) {
  m.attr("MAX_ARCHIVE_BYTES") = Archive::kMaxBytes;
  m.def("pack_archive", [](const py::dict& entries) {
    Archive archive;
    for (const auto& [name, value] : entries)
      archive.entries.emplace(py::str(name), to_entry(value));
    return pack(archive);
  });
  m.def("unpack_archive", [](const py::bytes& data) {
    py::dict entries;
    for (const auto& [name, entry] : unpack(data).entries)
      entries[py::str(name)] = from_entry(entry);
    return entries;
  });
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
  py::class_<Input>(m, "Input")
      .def(py::init(&make_input), "size"_a, "planes"_a, "exposure"_a = false, "contrast"_a = false,
           "root"_a = false, "lexicon"_a = py::none())
      .def_readonly("size", &Input::size)
      .def_property_readonly("channels", nn::count_planes)
      .def_readonly("exposure", &Input::exposure)
      .def_readonly("root", &Input::root)
      .def_readonly("contrast", &Input::contrast)
      .def_property_readonly("planes", [](const Input& input) {
        std::vector<std::string_view> names;
        for (const Plane plane : input.planes) names.push_back(kPlanes[static_cast<int>(plane)]);
        return names;
      });

  py::class_<Network>(m, "Network")
      .def(py::init([](const Input& input, const py::sequence& described) {
        std::vector<Layer> layers;
        for (const py::object layer : described) layers.push_back(to_layer(layer));
        return Network(input, std::move(layers));
      }))
      .def_property_readonly("input", &Network::input)
      .def_property_readonly("outputs", &Network::outputs)
      .def("layer_fields",
           [](const Network& network) {
             py::list layers;
             for (const Layer& layer : network.layers()) layers.append(to_dict(layer));
             return layers;
           })
      .def("score", score)
      .def("score_packed", score_packed)
      .def("dense", &Network::dense)
      .def("scan", scan)
      .def(py::pickle([](const Network& network) { return pack({{{"network", network}}}); },
                      [](const py::bytes& data) { return unpack(data).get<Network>("network"); }));

  m.def("resize", resize, "crops"_a, "width"_a, "height"_a, "boxes"_a = py::none(),
        "threads"_a = 0);
  register_archive(m);
  register_nn_training(m);
}

}  // namespace huelex::bindings
